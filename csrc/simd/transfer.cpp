#include "simd/transfer.hpp"

#include <algorithm>

#include "simd/transpose.hpp"

namespace poprisk::inline POPRISK_ISA {
namespace {

constexpr Index kShortRun = 32;
constexpr Index kShortLine = 4;
constexpr Index kLinesAhead = 16;

// One run of rows as lines along the axis that is closer together in memory.
template <class T>
struct Lines {
    // A line of very few rows would cost a call for each value.
    Lines(const View& view, Index rows, Index classes, Block<T> block, Index position)
        : Lines(view, rows, classes, block, position, view.is_class_major() && rows >= kShortLine) {
    }

    Lines(const View& view, Index rows, Index classes, Block<T> block, Index position,
          bool by_class)
        : count(by_class ? classes : rows),
          length(by_class ? rows : classes),
          pitch(by_class ? view.class_stride : view.row_stride()),
          stride(by_class ? view.row_stride() : view.class_stride),
          same_order(by_class == block.classes_apart),
          tile(block.data + position * (block.classes_apart ? 1 : block.stride)) {}

    [[nodiscard]] bool native(const View& view, const char* address) const {
        return stride == sizeof(T) && is_native<T>(view, address, pitch);
    }

    // Calls move(offset in bytes, position in the tile, values) as few times as layout allows.
    template <class Move>
    void for_each(Index tile_stride, Move move) const {
        if (pitch == length * stride && tile_stride == length) return move(0, 0, count * length);
        for (Index line = 0; line < count; ++line) move(line * pitch, line * tile_stride, length);
    }

    Index count;
    Index length;
    Index pitch;
    Index stride;
    bool same_order;
    T* tile;
};

// The hardware cannot foresee short lines that lie far apart.
template <class T>
POPRISK_INLINE void prefetch_later_line(const Lines<T>& lines, const char* line) {
    const Index bytes = lines.length * lines.stride;
    if (lines.pitch <= 4 * bytes || bytes > 16 * kCacheLine) return;
    for (Index byte = 0; byte < bytes + kCacheLine; byte += kCacheLine) {
        __builtin_prefetch(line + kLinesAhead * lines.pitch + byte);
    }
}

// For a line too short to be worth a call. Its last vector overlaps the one before.
template <class T>
POPRISK_INLINE void copy_line(const T* source, Index count, T* target) {
    for (Index i = 0; i < count - kLanes<T>; i += kLanes<T>) store(target + i, load(source + i));
    store(target + count - kLanes<T>, load(source + count - kLanes<T>));
}

template <class T>
void widen_lines(const View& view, const char* source, const Lines<T>& lines, T* target,
                 Index target_stride) {
    const bool copies = lines.native(view, source) && lines.length >= kLanes<T>;
    const bool dense = lines.stride == item_size(view.dtype) && !view.swapped;
    // Short lines that lie close need no fetching, and a call each would be most of their cost.
    if (!copies && dense && lines.length <= kShortRun && target_stride != lines.length &&
        std::abs(lines.pitch) <= 4 * kCacheLine)
        return widen_dense_lines(view, source, lines.pitch, lines.count, lines.length, target,
                                 target_stride);
    lines.for_each(target_stride, [&](Index offset, Index position, Index count) {
        prefetch_later_line(lines, source + offset);
        if (copies)
            return copy_line(reinterpret_cast<const T*>(source + offset), count, target + position);
        widen(view, source + offset, lines.stride, count, target + position);
    });
}

template <class T>
void transpose_lines(const char* source, const Lines<T>& lines, Block<T> target) {
    const Index step = target.classes_apart ? lines.count : kLinesAhead;
    for (Index first = 0; first < lines.count; first += step) {
        const Index count = std::min(step, lines.count - first);
        const char* line = source + first * lines.pitch;
        for (Index i = 0; !target.classes_apart && i < count; ++i)
            prefetch_later_line(lines, line + i * lines.pitch);
        transpose(reinterpret_cast<const T*>(line), lines.pitch / Index{sizeof(T)}, count,
                  lines.length, lines.tile + first, target.stride);
    }
}

template <class T>
void read_columns(const View& table, Index begin, Index rows, Index columns, Block<T> target) {
    if (!target.classes_apart) {
        Scratch scratch;
        const Block<T> staged{scratch.take<T>(rows * columns), rows, true};
        read_columns(table, begin, rows, columns, staged);
        return transpose(staged.data, rows, columns, rows, target.data, target.stride);
    }
    const Index stride = table.row_stride();
    const char* first = table.data + begin * stride;
    for (Index k = 0; k < columns; ++k) {
        // What is read some columns from now, in this block or in the next.
        const Index later = k + std::min(columns, kLinesAhead);
        const char* ahead = later < columns
                                ? first + table.column_offsets[later]
                                : first + table.column_offsets[later - columns] + rows * stride;
        for (Index byte = 0; byte < rows * stride; byte += kCacheLine)
            __builtin_prefetch(ahead + byte);
        widen(table, first + table.column_offsets[k], stride, rows,
              target.data + k * target.stride);
    }
}

}  // namespace

template <class T>
void read_rows(const View& view, Index begin, Index count, T* target, Index class_index) {
    const Index shift = class_index * view.class_stride;
    if (!view.is_one_run() && view.run_length() < kShortRun) {
        std::array<Index, kTileRows> offsets;
        view.offsets(begin, count, offsets.data());
        return gather(view, view.data + shift, offsets.data(), count, target);
    }
    view.for_each_run(begin, count, [&](const char* source, Index position, Index length) {
        widen(view, source + shift, view.row_stride(), length, target + position);
    });
}

template <class T>
void write_rows(const T* source, const View& view, Index begin, Index count) {
    view.for_each_run(begin, count, [&](char* target, Index position, Index length) {
        narrow(source + position, length, view, target, view.row_stride());
    });
}

template <class T>
void read_at(const View& view, const Index* rows, Index count, T* target) {
    std::array<Index, kTileRows> offsets;
    for (Index i = 0; i < count; ++i) {
        offsets[i] = view.run_at(rows[i]).data - view.data;
        __builtin_prefetch(view.data + offsets[i]);
    }
    gather(view, view.data, offsets.data(), count, target);
}

template <class T>
void read_block(const View& view, Index begin, Index rows, Index classes, Block<T> target) {
    if (view.column_offsets != nullptr) return read_columns(view, begin, rows, classes, target);
    if (target.classes_apart && !view.is_one_run() && view.run_length() < kLanes<T>) {
        for (Index k = 0; k < classes; ++k)
            read_rows(view, begin, rows, target.data + k * target.stride, k);
        return;
    }
    view.for_each_run(begin, rows, [&](const char* source, Index position, Index length) {
        const Lines<T> lines(view, length, classes, target, position);
        if (lines.same_order) return widen_lines(view, source, lines, lines.tile, target.stride);
        if (lines.native(view, source)) return transpose_lines(source, lines, target);
        Scratch scratch;
        T* staged = scratch.take<T>(kTileRows * lines.length);
        Lines<T> part = lines;
        for (Index first = 0; first < lines.count; first += kTileRows) {
            part.count = std::min(kTileRows, lines.count - first);
            widen_lines(view, source + first * lines.pitch, part, staged, lines.length);
            transpose(staged, lines.length, part.count, lines.length, lines.tile + first,
                      target.stride);
        }
    });
}

template <class T>
void write_block(Block<T> source, const View& view, Index begin, Index rows, Index classes) {
    view.for_each_run(begin, rows, [&](char* target, Index position, Index length) {
        const Lines<T> lines(view, length, classes, source, position);
        const auto narrow_lines = [&](const T* values, Index stride) {
            const bool copies = lines.native(view, target) && lines.length >= kLanes<T>;
            lines.for_each(stride, [&](Index offset, Index start, Index count) {
                if (copies)
                    return copy_line(values + start, count, reinterpret_cast<T*>(target + offset));
                narrow(values + start, count, view, target + offset, lines.stride);
            });
        };
        if (lines.same_order) return narrow_lines(lines.tile, source.stride);
        if (lines.native(view, target) && source.classes_apart) {
            return transpose(lines.tile, source.stride, lines.length, lines.count,
                             reinterpret_cast<T*>(target), lines.pitch / Index{sizeof(T)});
        }
        Scratch scratch;
        T* staged = scratch.take<T>(lines.count * lines.length);
        transpose(lines.tile, source.stride, lines.length, lines.count, staged, lines.length);
        narrow_lines(staged, lines.length);
    });
}

template void read_rows(const View&, Index, Index, float*, Index);
template void read_rows(const View&, Index, Index, double*, Index);
template void write_rows(const float*, const View&, Index, Index);
template void write_rows(const double*, const View&, Index, Index);
template void read_at(const View&, const Index*, Index, double*);
template void read_block(const View&, Index, Index, Index, Block<float>);
template void read_block(const View&, Index, Index, Index, Block<double>);
template void write_block(Block<float>, const View&, Index, Index, Index);
template void write_block(Block<double>, const View&, Index, Index, Index);

}  // namespace poprisk::inline POPRISK_ISA
