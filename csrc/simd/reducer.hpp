// Sums over rows, in double.
#pragma once

#include <vector>

#include "simd/vec.hpp"

namespace poprisk::inline POPRISK_ISA {

// Row r always goes to partial sum r % kWays, so the total does not depend on how the rows were
// cut into tiles, and with that not on the layout of the input.
class Reducer {
public:
    // Adds values[i] * weights[i] for rows first_row + i. Weights may be null; where one is 0 the
    // value is not looked at.
    template <class T>
    void add(Index first_row, const T* values, const double* weights, Index count);

    // For a task of several chunks, each of this many rows, which are then summed apart.
    void split_every(Index rows) { chunk_rows_ = rows; }

    // Call it once, at the end.
    [[nodiscard]] double total();

private:
    template <class T>
    void add_within_chunk(Index first_row, const T* values, const double* weights, Index count);
    double take_chunk();

    static constexpr Index kWays = 16;
    std::array<double, kWays> partial_;
    bool used_ = false;
    Index chunk_rows_ = 0;
    std::vector<double> chunks_;
};

}  // namespace poprisk::inline POPRISK_ISA
