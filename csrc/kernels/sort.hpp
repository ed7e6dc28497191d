// Sorting on every thread: partition until there is enough to share, then call the given sort.
#pragma once

#include <span>

#include "kernels/ranking.hpp"
#include "simd/vec.hpp"

namespace poprisk::inline POPRISK_ISA {

// Sorts keys [0, split) and [split, size), each on its own. Keys that differ only in `tag_bits` may
// stay in any order.
template <class Key>
void sort_keys(std::span<Key> keys, Index split, const Sorts& sorts, Key tag_bits = 0);

// Where keys fall, apart from their `tag_bits`, makes them rise. Keys that tie keep their order.
void reverse_if_falling(std::span<std::int64_t> keys, std::int64_t tag_bits);

}  // namespace poprisk::inline POPRISK_ISA
