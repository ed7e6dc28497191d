// A sum of logs is the log of a product, which takes one log for several rows.
#pragma once

#include "simd/math.hpp"
#include "simd/tile.hpp"

namespace poprisk::inline POPRISK_ISA {

// The sum in each lane of log(factor(i)) over a tile. It is not finite if the tile is no whole
// number of products, or if one of them leaves the normal numbers.
template <Index kFactors, class T, class Factor>
POPRISK_INLINE Vec<T> sum_of_logs(const Tile<T>& tile, Factor factor) {
    constexpr Index kRows = kFactors * kLanes<T>;
    if (tile.size() % kRows != 0) return kNan<T>;
    Vec<T> total(0);
    Vec<T> product(1);
    tile.template each<true>([&](Index i) POPRISK_LAMBDA {
        product *= factor(i);
        if ((i + kLanes<T>) % kRows != 0) return;
        total += log(keep(product >= std::numeric_limits<T>::min(), product));
        product = Vec<T>(1);
    });
    return total;
}

}  // namespace poprisk::inline POPRISK_ISA
