// A window that moves over one chunk of rows. A kernel reads columns (one value per row) from it,
// computes more in vectors, and hands them back to be summed or written.
#pragma once

#include <functional>

#include "core/chunks.hpp"
#include "simd/reducer.hpp"
#include "simd/transfer.hpp"

namespace poprisk::inline POPRISK_ISA {

template <class T>
class Tile {
public:
    Tile(const Rows& rows, Index begin, Index end);

    // Moves on. Columns last until then, and are padded to whole vectors.
    bool next();

    [[nodiscard]] Index begin() const { return begin_; }
    [[nodiscard]] Index size() const { return size_; }
    void set_capacity(Index rows) { capacity_ = rows; }

    // Null where every row counts once; 0 for an absent row.
    [[nodiscard]] const double* weights() const { return weights_; }
    // Whether no row is present, as in the padding of a sequence.
    [[nodiscard]] bool is_absent() const {
        return weights_ != nullptr && std::all_of(weights_, weights_ + size_, std::logical_not<>{});
    }
    const T* truth();
    const T* read(const View& view);
    const T* read_labels(const View& view);
    const T* constant(T value);
    template <class Value = T>
    Value* column() {
        if (columns_used_ == kColumns) throw std::logic_error("a kernel used too many columns");
        return reinterpret_cast<Value*>(columns_ + kColumnBytes * columns_used_++);
    }

    // Where to compute a column that `write` will then put into `view`.
    T* output(const View& view);
    void write(const View& view, const T* values);

    // Calls body(i) for i = 0, kLanes, ... A kernel's costliest loop sets kPrefetch, and so hides
    // the fetching of later tiles.
    template <bool kPrefetch = false, class Body>
    POPRISK_INLINE void each(Body body) const {
        const Index size = size_;
        const auto streams = streams_;
        for (Index i = 0; i < size; i += kLanes<T>) {
            if constexpr (kPrefetch) {
                for (const Stream& stream : streams)
                    __builtin_prefetch(stream.ahead + i * stream.stride);
            }
            body(i);
        }
    }

    // A new column of formula(one vector from each of `columns`).
    template <bool kPrefetch = false, class Formula, class... Columns>
    POPRISK_INLINE T* derive(Formula formula, const Columns*... columns) {
        T* result = column();
        each<kPrefetch>([=](Index i) POPRISK_LAMBDA {
            store(result + i, Vec<T>(formula(load(columns + i)...)));
        });
        return result;
    }

    // Records the first row, among those present, of the vector at `i` where `holds` does not.
    POPRISK_INLINE void require(Operand operand, Index i, Mask<T> holds) {
        const unsigned broken = lanes_of(holds) ^ kAllLanes<T>;
        if (broken != 0) [[unlikely]] {
            const Index row = first_present(i, broken);
            if (row >= 0) blame(operand, row);
        }
    }

    template <class Condition, class... Columns>
    POPRISK_INLINE void require_all(Operand operand, Condition holds, const Columns*... columns) {
        Mask<T> clean(true);
        each([&](Index i) POPRISK_LAMBDA { clean = clean & holds(load(columns + i)...); });
        if (all_lanes(clean)) return;
        each([=, this](Index i)
                 POPRISK_LAMBDA { require(operand, i, holds(load(columns + i)...)); });
    }

    // Whether holds(one vector from each of `columns`) in every row that is present.
    template <class Condition, class... Columns>
    POPRISK_INLINE bool holds_throughout(Condition holds, const Columns*... columns) const {
        Mask<T> clean(true);
        each([&](Index i) POPRISK_LAMBDA { clean = clean & holds(load(columns + i)...); });
        for (Index i = 0; !all_lanes(clean) && i < size_; i += kLanes<T>) {
            const unsigned broken = lanes_of(holds(load(columns + i)...)) ^ kAllLanes<T>;
            if (broken != 0 && first_present(i, broken) >= 0) return false;
        }
        return true;
    }

    // The values that are whole numbers in [0, limit). Any other is blamed, and becomes 0.
    const T* require_indices(Operand operand, const T* values, Index limit);

    // Adds weight times value to a sum of the totals.
    void add(int slot, const T* values) { sums_[slot].add(begin_, values, weights_, size_); }
    // Adds the rows' weights to the total weight, each times its mass if that is given.
    void add_weight(const T* mass = nullptr);
    // Writes weight times value, if the view is given.
    void write_weighted(const View& view, const T* values);
    void add_loss(const T* losses, const View& each) {
        add(0, losses);
        write_weighted(each, losses);
    }
    // Weight times `scale`: what a row's gradient is multiplied by.
    const T* scaled_weights(double scale);

    // For what needs no reducer: exact counts and flags.
    Totals& direct_totals() { return totals_; }
    void split_sums(Index chunk_rows);
    // Call it once, at the end.
    [[nodiscard]] Totals totals();

protected:
    const Rows& rows_;
    Scratch scratch_;

    [[nodiscard]] Index end() const { return end_; }

private:
    static constexpr Index kColumns = 40;
    // The extra line keeps equal positions of different columns in different cache sets.
    static constexpr Index kColumnBytes = kTileRows * sizeof(double) + 5 * kCacheLine;

    struct Stream {
        const char* ahead;
        Index stride;
    };

    // These two stay inline: a call would make the loop around them spill its vectors.
    [[nodiscard]] POPRISK_INLINE Index first_present(Index i, unsigned lanes) const {
        for (; lanes != 0; lanes &= lanes - 1) {
            const Index row = i + std::countr_zero(lanes);
            if (row >= size_) break;
            if (weights_ == nullptr || weights_[row] != 0) return row;
        }
        return -1;
    }
    POPRISK_INLINE void blame(Operand operand, Index row) {
        Index& first = totals_.first_bad_row[static_cast<int>(operand)];
        first = std::min(first, begin_ + row);
    }

    template <class Value>
    const Value* read_as(const View& view);
    void expect(const View& view);
    void read_weights();

    char* columns_;
    Index columns_used_ = 0;
    Index begin_;
    Index size_ = 0;
    Index end_;
    Index capacity_ = kTileRows;
    const T* truth_ = nullptr;
    const double* weights_ = nullptr;
    std::array<Stream, 4> streams_;
    std::size_t streams_used_ = 0;
    const View* written_ = nullptr;  // by the last tile, and so by this one
    std::array<Reducer, Totals::kSums> sums_;
    Reducer weight_;
    Totals totals_;
};

template <class T>
const std::int32_t* as_codes(Tile<T>& tile, const T* indices) {
    auto* codes = tile.template column<std::int32_t>();
    const Index size = tile.size();
    for (Index i = 0; i < size; ++i) codes[i] = static_cast<std::int32_t>(indices[i]);
    return codes;
}

// Runs kernel(tile), which loops `while (tile.next())`, on every chunk of rows.
template <class Window, class Kernel>
Totals for_each_chunk_as(const Rows& rows, Kernel kernel) {
    const Index step = rows_per_chunk(rows);
    return sum_chunks(rows, step * chunks_per_task(rows, step), [&](Index begin, Index end) {
        Window tile(rows, begin, end);
        if (end - begin > step) tile.split_sums(step);
        kernel(tile);
        return tile.totals();
    });
}

// The same, in the precision that the rows ask for.
template <template <class> class Window = Tile, class Kernel>
Totals for_each_chunk(const Rows& rows, Kernel kernel) {
    return with_precision(rows.wide,
                          [&]<class T>(T) { return for_each_chunk_as<Window<T>>(rows, kernel); });
}

}  // namespace poprisk::inline POPRISK_ISA
