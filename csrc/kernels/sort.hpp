// Sorting on every thread: partition until there is enough to share, then call the given sort.
#pragma once

#include <span>

#include "kernels/ranking.hpp"
#include "simd/vec.hpp"

namespace poprisk::inline POPRISK_ISA {

// Sorts keys [0, split) and [split, size), each on its own.
template <class Key>
void sort_keys(std::span<Key> keys, Index split, const Sorts& sorts);

}  // namespace poprisk::inline POPRISK_ISA
