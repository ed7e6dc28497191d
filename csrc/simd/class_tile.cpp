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
// Class-major input needs many rows at once to use whole cache lines.
constexpr Index kClassMajorPanelBytes = Index{1} << 20;
constexpr Index kClassMajorRows = 64;
constexpr Index kSegmentsPerTask = 32;

}  // namespace

template <class T>
ClassTile<T>::ClassTile(const Rows& rows, Index begin, Index end)
    : Tile<T>(rows, begin, end), across_(rows.classes <= kMaxAcrossClasses) {}

template <class T>
void ClassTile<T>::plan_for(const View& matrix) {
    const Index row_bytes = classes() * Index{sizeof(T)};
    const bool class_major = is_class_major(matrix) && classes() <= kHugeRow;
    // Vectors then run the way that the values lie, and nothing is transposed.
    across_ |= class_major && classes() <= kSegment && matrix.run_length() >= kMaxLanes;
    Index rows = (across_ ? kAcrossPanelBytes : kAlongPanelBytes) / row_bytes;
    if (class_major)
        rows = std::max(rows, std::min(kClassMajorPanelBytes / row_bytes,
                                       across_ ? 2 * kClassMajorRows : kClassMajorRows));
    rows = std::clamp<Index>(rows, 1, kTileRows);
    this->set_capacity(across_ ? round_up(rows, kMaxLanes) : rows);
}

template <class T>
bool ClassTile<T>::next() {
    upcoming_.fill({reinterpret_cast<const char*>(this), 0, 0});
    upcoming_used_ = 0;
    return Tile<T>::next();
}

template <class T>
Panel<T> ClassTile<T>::locate(const View& matrix) {
    const Index ahead = this->begin() + this->size();
    if (ahead < this->rows_.count && upcoming_used_ < upcoming_.size() && classes() <= kHugeRow) {
        Upcoming next{matrix.run_at(ahead).data, matrix.row_stride(), matrix.class_stride};
        if (across_ && !is_class_major(matrix)) {
            // Any order will do, so dense rows are fetched as if each class had a share of them.
            next.row_stride /= classes();
            next.class_stride = next.row_stride * this->size();
        }
        if (across_ || !is_class_major(matrix)) upcoming_[upcoming_used_++] = next;
    }
    const Run run = matrix.run_at(this->begin());
    Panel<T> panel{.view = &matrix, .address = run.data};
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

template <class T>
void ClassTile<T>::stage(Panel<T>& panel) {
    // An odd number of cache lines spreads the lines of a panel over the cache's sets.
    constexpr Index kPerLine = kCacheLine / sizeof(T);
    panel.stride = (ceil_div(across_ ? this->size() : classes(), kPerLine) | 1) * kPerLine;
    panel.data =
        this->scratch_.template take<T>(panel.stride * (across_ ? classes() : this->size()));
    panel.staged = true;
}

template <class T>
Panel<T> ClassTile<T>::panel(const View& matrix) {
    Panel<T> panel = locate(matrix);
    if (panel.data != nullptr || classes() > kHugeRow) return panel;
    stage(panel);
    const Index size = this->size();
    read_block(matrix, this->begin(), size, classes(), Block<T>{panel.data, panel.stride, across_});
    for (Index k = 0; across_ && size % kLanes<T> != 0 && k < classes(); ++k) {
        T* padding = panel.data + k * panel.stride + size;
        std::fill(padding, padding + kLanes<T> - size % kLanes<T>, T{padding[-1]});
    }
    return panel;
}

template <class T>
Panel<T> ClassTile<T>::output_panel(const View& matrix) {
    Panel<T> panel = locate(matrix);
    if (panel.data == nullptr) stage(panel);
    return panel;
}

template <class T>
void ClassTile<T>::write_panel(const Panel<T>& panel) {
    if (!panel.staged) return;
    write_block(Block<T>{panel.data, panel.stride, across_}, *panel.view, this->begin(),
                this->size(), classes());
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
        const Index offset = static_cast<Index>(labels[0]) * panel.view->class_stride;
        gather(*panel.view, panel.address, &offset, 1, picked);
        return picked;
    }
    for_each_label(panel, labels, [=](Index row, const T& value) { picked[row] = value; });
    return picked;
}

template <class T>
void ClassTile<T>::poke(const Panel<T>& panel, const T* labels, const T* values) {
    for_each_label(panel, labels, [=](Index row, T& value) { value = values[row]; });
}

template <class T>
void ClassTile<T>::fold_sweeps(Fold fold, T* const* results, std::size_t count,
                               SweepPass pass) const {
    constexpr Index kStep = kLanes<T>;
    const Index rows = round_up(this->size(), kStep);
    if (classes() <= kMaxAcrossClasses || fold == Fold::max || count == 0) {
        const Vec<T> neutral(fold == Fold::sum ? 0 : -kInf<T>);
        for (std::size_t j = 0; j < count; ++j) {
            for (Index row = 0; row < rows; row += kStep) store(results[j] + row, neutral);
        }
        return pass({0, classes(), 1, 0}, results);
    }
    // One way for each lane of `pass_along`, in its order, so that the layout changes no bit.
    const Index width = static_cast<Index>(count) * rows;
    Scratch scratch;
    T* by_lane = scratch.take<T>(2 * kStep * width);
    T* by_row = by_lane + kStep * width;
    std::fill(by_lane, by_row, T{0});
    const auto sweep = [&](Index begin, Index end, Index first_lane) {
        std::array<T*, kMaxFolds> sums{};
        for (std::size_t j = 0; j < count; ++j) sums[j] = by_lane + first_lane * width + j * rows;
        pass({begin, end, kStep, width}, sums.data());
    };
    const Index whole = round_up(classes() - kStep, kStep);
    sweep(whole, classes(), whole + kStep - classes());
    sweep(0, whole, 0);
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
    neutral.fill(fold == Fold::sum ? 0 : -kInf<double>);
    const auto absorb = [&](Folds& folds, const auto& part) {
        for (std::size_t j = 0; j < count; ++j) {
            folds[j] = fold == Fold::sum ? folds[j] + part[j] : std::max<double>(folds[j], part[j]);
        }
    };
    // The last cut moves back where it would leave less than a vector.
    const Index segments = ceil_div(classes(), kSegment);
    const auto cut = [&](Index segment) {
        return segment == segments ? classes()
                                   : std::min(segment * kSegment, classes() - kMaxLanes);
    };
    const auto fold_range = [&](Index row, Index first, Index last) {
        Folds folds = neutral;
        std::array<T, kMaxFolds> part;
        const std::array<T*, kMaxFolds> slots{part.data(), &part[1], &part[2], &part[3]};
        for (Index segment = first; segment < last; ++segment) {
            pass(row, row + 1, cut(segment), cut(segment + 1) - cut(segment), slots.data());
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
