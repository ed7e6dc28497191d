// Sums over rows, kept apart by an integer code: a group, a bin or a cell of a matrix.
#pragma once

#include <vector>

#include "simd/tile.hpp"

namespace poprisk::inline POPRISK_ISA {

// Running sums for one thread. A code's entry is its weight, then weight times each value.
class Tally {
public:
    Tally(double* table, Index codes, Index width, Index rows);

    // Codes must be in range in every row, absent ones included.
    template <class T, class... Columns>
    void add(const Tile<T>& tile, const std::int32_t* codes, const Columns*... columns) {
        constexpr Index kWidth = 1 + sizeof...(Columns);
        const double* weights = tile.weights();
        const Index size = tile.size();
        std::array<std::int32_t, kTileRows> spread;
        if (copies_ > 1) {
            for (std::int32_t i = 0; i < size; ++i) spread[i] = codes[i] * kCopies + i % kCopies;
            codes = spread.data();
        }
        double* sums = sums_;
        const auto add_row = [&](Index i, double weight) POPRISK_LAMBDA {
            double* entry = sums + codes[i] * kWidth;
            const std::array<double, kWidth> terms{weight, weight * columns[i]...};
            for (Index j = 0; j < kWidth; ++j) entry[j] += terms[j];
        };
        if (weights == nullptr) {
#pragma GCC unroll 4
            for (Index i = 0; i < size; ++i) add_row(i, 1);
        } else {
#pragma GCC unroll 4
            for (Index i = 0; i < size; ++i) {
                if (kWidth == 1 || weights[i] != 0) add_row(i, weights[i]);
            }
        }
        pending_ += size;
        if (pending_ >= flush_rows_) flush();
    }

    void flush();

private:
    static constexpr std::int32_t kCopies = 4;

    double* table_;
    Index codes_;
    Index width_;
    Index copies_;  // neighbouring rows with one code would wait for each other's stores
    Index flush_rows_;
    Index pending_ = 0;
    std::vector<double> recent_;
    double* sums_;
};

// Adds to `table` (codes by width) what pass(begin, end, tally) adds over chunks of rows.
Totals tally_chunks(const Rows& rows, double* table, Index codes, Index width,
                    FunctionRef<Totals(Index, Index, Tally&)> pass);

// As for_each_chunk, with kernel(tile, tally).
template <template <class> class Window = Tile, class Kernel>
Totals tally_each_chunk(const Rows& rows, double* table, Index codes, Index width, Kernel kernel) {
    return with_precision(rows.wide, [&]<class T>(T) {
        return tally_chunks(rows, table, codes, width, [&](Index begin, Index end, Tally& tally) {
            Window<T> tile(rows, begin, end);
            kernel(tile, tally);
            return tile.totals();
        });
    });
}

}  // namespace poprisk::inline POPRISK_ISA
