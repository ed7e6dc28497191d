// The two ways to rank rows.
#pragma once

#include "kernels/binary_inputs.hpp"
#include "kernels/ranking.hpp"

namespace poprisk::inline POPRISK_ISA {

// Rows that count once each: sorts keys as wide as the scores, with the label in the lowest bit.
template <class T>
Areas rank_keys(const Rank& job, const Coding& coding);

// Weighted, fractional or ordered rows: sorts 64-bit words that hold the row's number.
Areas rank_rows(const Rank& job, const Coding& coding);

}  // namespace poprisk::inline POPRISK_ISA
