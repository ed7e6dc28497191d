// Counting over sorted keys, whose lowest bit is the label. Each key becomes one bit for its label
// and one for a tie with the next, so that 64 are counted at a time.
#pragma once

#include "kernels/steps.hpp"

namespace poprisk::inline POPRISK_ISA {

constexpr Index kKeyWindow = 64;
constexpr Index kKeyPadding = kKeyWindow + 1;  // readable keys beyond the last

template <class Key>
POPRISK_INLINE unsigned positive_lanes(Vec<Key> keys) {
    return lanes_of((keys & Vec<Key>(1)) == Vec<Key>(1));
}

template <class Key>
POPRISK_INLINE unsigned tied_lanes(const Key* keys) {
    return lanes_of((load(keys) | Vec<Key>(1)) == (load(keys + 1) | Vec<Key>(1)));
}

// Fills in the steps, masses and area of a stretch.
template <class Key>
void measure_keys(const Key* keys, Stretch& stretch);

}  // namespace poprisk::inline POPRISK_ISA
