#include "simd/class_tile.hpp"

#include <vector>

#include "core/pool.hpp"
#include "simd/transpose.hpp"

namespace poprisk::inline POPRISK_ISA {
namespace {

// Up to here, transposing costs less than folding the lanes of every row.
constexpr Index kMaxAcrossClasses = 64;
constexpr Index kAcrossPanelBytes = Index{12} << 10;
constexpr Index kAlongPanelBytes = Index{64} << 10;
constexpr Index kClassMajorPanelBytes = Index{1} << 20;
constexpr Index kPartBytes = Index{12} << 10;
// A longer row would leave the cache between passes, so converting it again is quicker.
constexpr Index kMaxHeldRowBytes = Index{256} << 10;

constexpr Index kSegmentsPerTask = 32;

double neutral_of(Fold fold) { return fold == Fold::sum ? 0 : -kInf<double>; }
double folded(Fold fold, double a, double b) { return fold == Fold::sum ? a + b : std::max(a, b); }

// The same rows, from one class on.
View from_class(View matrix, Index first) {
    matrix.data += first * matrix.class_stride;
    return matrix;
}

}  // namespace

template <class T>
ClassTile<T>::ClassTile(const Rows& rows, Index begin, Index end)
    : Tile<T>(rows, begin, end), across_(rows.classes <= kMaxAcrossClasses || is_streamed(rows)) {}

template <class T>
void ClassTile<T>::plan_for(const View& matrix) {
    if (is_streamed(this->rows_)) return this->set_capacity(kClassMajorRows);
    const Index row_bytes = classes() * Index{sizeof(T)};
    const bool class_major = matrix.is_class_major() && classes() <= kHugeRow;
    // Vectors then run the way that the values lie, and nothing is transposed.
    across_ |= class_major && classes() <= kSegment && matrix.run_length() >= kMaxLanes;
    Index rows = (across_ ? kAcrossPanelBytes : kAlongPanelBytes) / row_bytes;
    if (class_major)
        rows = std::max(rows, std::min(kClassMajorPanelBytes / row_bytes,
                                       across_ ? kClassMajorRows : kClassMajorRows / 2));
    rows = std::clamp<Index>(rows, 1, kTileRows);
    this->set_capacity(across_ ? round_up(rows, kMaxLanes) : rows);
}

template <class T>
bool ClassTile<T>::next() {
    upcoming_ = {};
    upcoming_.streams.fill({reinterpret_cast<const char*>(this), 0, 0});
    return Tile<T>::next();
}

template <class T>
Panel<T> ClassTile<T>::locate(const View& matrix, Index fetch_end) {
    const Run run = matrix.run_at(this->begin());
    Panel<T> panel{.view = &matrix, .address = run.data};
    if (is_streamed(this->rows_) || matrix.column_offsets != nullptr) return panel;
    const Index ahead = this->begin() + this->size();
    if (ahead < fetch_end && classes() <= kHugeRow) {
        Upcoming next{matrix.run_at(ahead).data, matrix.row_stride(), matrix.class_stride};
        if (across_ && !matrix.is_class_major()) {
            // Any order will do, so dense rows are fetched as if each class had a share of them.
            next.row_stride /= classes();
            next.class_stride = next.row_stride * this->size();
        }
        if (across_ || !matrix.is_class_major()) upcoming_.add(next);
    }
    const Index step = across_ ? matrix.row_stride() : matrix.class_stride;
    const Index pitch = across_ ? matrix.class_stride : matrix.row_stride();
    const bool whole_vectors = !across_ || this->size() % kLanes<T> == 0;
    if (step == sizeof(T) && whole_vectors && run.length >= this->size() &&
        is_native<T>(matrix, run.data, pitch)) {
        panel.data = reinterpret_cast<T*>(run.data);
        panel.stride = pitch / Index{sizeof(T)};
    }
    return panel;
}

// An odd number of cache lines spreads the lines of a panel over the cache's sets.
template <class T>
Index ClassTile<T>::staged_stride() const {
    constexpr Index kPerLine = kCacheLine / sizeof(T);
    return (ceil_div(across_ ? this->size() : classes(), kPerLine) | 1) * kPerLine;
}

template <class T>
void ClassTile<T>::stage(Panel<T>& panel) {
    panel.stride = staged_stride();
    panel.data =
        this->scratch_.template take<T>(panel.stride * (across_ ? classes() : this->size()));
    panel.staged = true;
}

template <class T>
Panel<T> ClassTile<T>::panel(const View& matrix) {
    Panel<T> panel = locate(matrix, this->rows_.count);
    const bool rereads = this->size() == 1 && classes() * Index{sizeof(T)} > kMaxHeldRowBytes &&
                         std::abs(matrix.class_stride) == item_size(matrix.dtype);
    if (panel.data != nullptr || rereads || classes() > kHugeRow || is_streamed(this->rows_))
        return panel;
    stage(panel);
    const Index size = this->size();
    read_block(matrix, this->begin(), size, classes(), Block<T>{panel.data, panel.stride, across_});
    for (Index k = 0; across_ && size % kLanes<T> != 0 && k < classes(); ++k) {
        T* last = panel.data + k * panel.stride + size / kLanes<T> * kLanes<T>;
        store(last, choose(lane_numbers<T>() < static_cast<T>(size % kLanes<T>), load(last),
                           Vec<T>(*last)));
    }
    return panel;
}

template <class T>
Panel<T> ClassTile<T>::output_panel(const View& matrix) {
    // Beyond the chunk, another thread may be writing.
    Panel<T> panel = locate(matrix, this->end());
    if (panel.data == nullptr && !is_streamed(this->rows_)) stage(panel);
    return panel;
}

template <class T>
void ClassTile<T>::write_panel(const Panel<T>& panel) {
    if (!panel.staged) return;
    write_block(Block<T>{panel.data, panel.stride, across_}, *panel.view, this->begin(),
                this->size(), classes());
}

template <class T>
Panel<T> ClassTile<T>::room_for(const Panel<T>& panel, Sweep& sweep) const {
    if (panel.data != nullptr) return panel;
    const Index class_stride = panel.view->class_stride;
    sweep.nearby.add({panel.address + (sweep.end - sweep.begin) * class_stride,
                      panel.view->row_stride(), class_stride});
    const Panel<T> part{.data = sweep.room,
                        .stride = staged_stride(),
                        .first_class = sweep.begin,
                        .view = panel.view};
    sweep.room += (sweep.end - sweep.begin) * part.stride;
    return part;
}

template <class T>
Panel<T> ClassTile<T>::part_of(const Panel<T>& panel, Sweep& sweep) const {
    const Panel<T> part = room_for(panel, sweep);
    if (panel.data != nullptr) return part;
    read_block(from_class(*panel.view, sweep.begin), this->begin(), this->size(),
               sweep.end - sweep.begin, Block<T>{part.data, part.stride, true});
    return part;
}

template <class T>
void ClassTile<T>::write_part(const Panel<T>& part, const Sweep& sweep) const {
    write_block(Block<T>{part.data, part.stride, true}, from_class(*part.view, sweep.begin),
                this->begin(), this->size(), sweep.end - sweep.begin);
}

template <class T>
std::array<Index, kTileRows> ClassTile<T>::label_offsets(const View& matrix,
                                                         const T* labels) const {
    std::array<Index, kTileRows> offsets;
    matrix.offsets(this->begin(), this->size(), offsets.data());
    for (Index row = 0; row < this->size(); ++row)
        offsets[row] += static_cast<Index>(labels[row]) * matrix.class_stride;
    return offsets;
}

template <class T>
template <class Visit>
void ClassTile<T>::for_each_label(const Panel<T>& panel, const T* labels, Visit visit) {
    T* data = panel.data;
    const Index size = this->size();
    const Index stride = panel.stride;
    if (!across_) {
        for (Index row = 0; row < size; ++row)
            visit(row, data[row * stride + static_cast<Index>(labels[row])]);
        return;
    }
    const std::int32_t* classes = as_codes(*this, labels);
#pragma GCC unroll 8
    for (Index row = 0; row < size; ++row) visit(row, data[classes[row] * stride + row]);
}

template <class T>
const T* ClassTile<T>::pick(const Panel<T>& panel, const T* labels) {
    T* picked = this->column();
    const Index size = this->size();
    store(picked + (size - 1) / kLanes<T> * kLanes<T>, Vec<T>(0));
    if (panel.data == nullptr) {
        const View& matrix = *panel.view;
        gather(matrix, matrix.data, label_offsets(matrix, labels).data(), size, picked);
        return picked;
    }
    for_each_label(panel, labels, [=](Index row, const T& value) { picked[row] = value; });
    return picked;
}

template <class T>
const T* ClassTile<T>::take(const Panel<T>& panel, const T* labels) {
    const auto size = static_cast<std::int32_t>(this->size());
    T* picked = this->column();
    store(picked + (size - 1) / kLanes<T> * kLanes<T>, Vec<T>(0));
    auto* places = this->template column<std::int32_t>();
    const auto per_class = static_cast<std::int32_t>(across_ ? panel.stride : 1);
    const auto per_row = static_cast<std::int32_t>(across_ ? 1 : panel.stride);
    for (std::int32_t row = 0; row < size; ++row)
        places[row] = static_cast<std::int32_t>(labels[row]) * per_class + row * per_row;
    T* data = panel.data;
#pragma GCC unroll 8
    for (Index row = 0; row < size; ++row) picked[row] = std::exchange(data[places[row]], -kInf<T>);
    return picked;
}

template <class T>
void ClassTile<T>::poke(const Panel<T>& panel, const T* labels, const T* values) {
    if (panel.data != nullptr)
        return for_each_label(panel, labels, [=](Index row, T& value) { value = values[row]; });
    const auto offsets = label_offsets(*panel.view, labels);
    for (Index row = 0; row < this->size(); ++row)
        narrow(values + row, 1, *panel.view, panel.view->data + offsets[row], 0);
}

// The last cut moves back where it would leave less than a vector.
template <class T>
Index ClassTile<T>::segment_start(Index segment) const {
    return segment * kSegment >= classes() ? classes()
                                           : std::min(segment * kSegment, classes() - kMaxLanes);
}

template <class T>
void ClassTile<T>::fold_sweeps(Fold fold, T* const* results, std::size_t count,
                               SweepPass pass) const {
    if (!is_streamed(this->rows_)) return fold_classes(fold, results, count, 0, classes(), pass);
    const Index rows = round_up(this->size(), kLanes<T>);
    const Index width = static_cast<Index>(count) * rows;
    const Index segments = ceil_div(classes(), kSegment);
    // Parts that hold whole pairs of every way add up as one sweep would.
    const Index step =
        round_up(ceil_div(kPartBytes / Index{sizeof(T)}, staged_stride()), 2 * kLanes<T>);
    const Index room_size = kMaxPanels * step * staged_stride();
    Scratch scratch;
    T* by_segment = scratch.take<T>(segments * width + 1);
    parallel_for(segments, [&](Index segment) {
        Scratch own;
        T* room = own.take<T>(room_size);
        std::fill_n(room, room_size, T{1});  // padding, which should take no slow path
        std::array<T*, kMaxFolds> folds{};
        for (std::size_t j = 0; j < count; ++j) folds[j] = by_segment + segment * width + j * rows;
        fold_classes(fold, folds.data(), count, segment_start(segment), segment_start(segment + 1),
                     [&](const Sweep& sweep, T* const* columns) {
                         for (Index k = sweep.begin; k < sweep.end; k += step)
                             pass({k, std::min(k + step, sweep.end), sweep.ways, sweep.pitch, room},
                                  columns);
                     });
    });
    for (Index at = 0; at < width; ++at) {
        double total = neutral_of(fold);
        for (Index segment = 0; segment < segments; ++segment)
            total = folded(fold, total, by_segment[segment * width + at]);
        results[at / rows][at % rows] = static_cast<T>(total);
    }
}

template <class T>
void ClassTile<T>::fold_classes(Fold fold, T* const* results, std::size_t count, Index begin,
                                Index end, SweepPass pass) const {
    constexpr Index kStep = kLanes<T>;
    const Index rows = round_up(this->size(), kStep);
    if (classes() <= kMaxAcrossClasses || fold == Fold::max || count == 0) {
        const Vec<T> neutral(static_cast<T>(neutral_of(fold)));
        for (std::size_t j = 0; j < count; ++j) {
            for (Index row = 0; row < rows; row += kStep) store(results[j] + row, neutral);
        }
        return pass({begin, end, 1, 0}, results);
    }
    // One way for each lane of `pass_along`, in its order, so that the layout changes no bit.
    const Index width = static_cast<Index>(count) * rows;
    Scratch scratch;
    T* by_lane = scratch.take<T>(2 * kStep * width);
    T* by_row = by_lane + kStep * width;
    std::fill(by_lane, by_row, T{0});
    const auto sweep = [&](Index first, Index last, Index first_lane) {
        std::array<T*, kMaxFolds> sums{};
        for (std::size_t j = 0; j < count; ++j) sums[j] = by_lane + first_lane * width + j * rows;
        pass({first, last, kStep, width}, sums.data());
    };
    const Index whole = begin + round_up(end - begin - kStep, kStep);
    sweep(whole, end, whole + kStep - end);
    sweep(begin, whole, 0);
    transpose(by_lane, width, kStep, width, by_row, kStep);
    for (std::size_t j = 0; j < count; ++j) {
        for (Index row = 0; row < rows; ++row)
            results[j][row] = sum_of_lanes(load(by_row + (j * rows + row) * kStep));
    }
}

template <class T>
void ClassTile<T>::fold_segments(Fold fold, T* const* results, std::size_t count,
                                 SegmentPass pass) const {
    const Index size = this->size();
    for (std::size_t j = 0; j < count; ++j)
        store(results[j] + (size - 1) / kLanes<T> * kLanes<T>, Vec<T>(0));
    if (classes() <= kSegment) return pass(0, size, 0, classes(), results);

    using Folds = std::array<double, kMaxFolds>;
    Folds neutral;
    neutral.fill(neutral_of(fold));
    const auto absorb = [&](Folds& folds, const auto& part) {
        for (std::size_t j = 0; j < count; ++j) folds[j] = folded(fold, folds[j], part[j]);
    };
    const Index segments = ceil_div(classes(), kSegment);
    const auto fold_range = [&](Index row, Index first, Index last) {
        Folds folds = neutral;
        std::array<T, kMaxFolds> part;
        const std::array<T*, kMaxFolds> slots{part.data(), &part[1], &part[2], &part[3]};
        for (Index segment = first; segment < last; ++segment) {
            const Index begin = segment_start(segment);
            pass(row, row + 1, begin, segment_start(segment + 1) - begin, slots.data());
            absorb(folds, part);
        }
        return folds;
    };
    const auto fold_huge_row = [&](Index row) {
        std::vector<Folds> parts(ceil_div(segments, kSegmentsPerTask));
        parallel_for(std::ssize(parts), [&](Index task) {
            parts[task] = fold_range(row, task * kSegmentsPerTask,
                                     std::min(segments, (task + 1) * kSegmentsPerTask));
        });
        Folds folds = neutral;
        for (const Folds& part : parts) absorb(folds, part);
        return folds;
    };
    for (Index row = 0; row < size; ++row) {
        const Folds folds =
            classes() > kHugeRow ? fold_huge_row(row) : fold_range(row, 0, segments);
        for (std::size_t j = 0; j < count; ++j) results[j][row] = static_cast<T>(folds[j]);
    }
}

template class ClassTile<float>;
template class ClassTile<double>;

}  // namespace poprisk::inline POPRISK_ISA
