// Cutting keys in two, so that each side can be sorted by itself.
#pragma once

#include <span>

#include "kernels/ranking.hpp"
#include "simd/lanes.hpp"

namespace poprisk::inline POPRISK_ISA {

// Moves the keys below `pivot` to the front, and returns their number. Setting a block aside at
// each end leaves room to store whole vectors on both sides.
template <class Key>
Index partition(std::span<Key> keys, Key pivot) {
    constexpr Index kStep = kLanes<Key>;
    constexpr Index kBlock = 8 * kStep;
    std::array<Key, 3 * kBlock> aside;
    Key* low = keys.data();
    Key* high = low + keys.size();
    Key* unread = low + kBlock;
    Key* unread_end = high - kBlock;
    std::copy(unread_end, high, std::copy(low, unread, aside.begin()));
    while (unread_end - unread >= kBlock) {
        const bool from_front = unread - low <= high - unread_end;
        const Key* block = from_front ? unread : unread_end - kBlock;
        unread += from_front ? kBlock : 0;
        unread_end -= from_front ? 0 : kBlock;
        std::array<Vec<Key>, kBlock / kStep> vectors;
        for (Index i = 0; i < kBlock; i += kStep) vectors[i / kStep] = load(block + i);
        for (const Vec<Key>& vector : vectors) {
            const unsigned below = lanes_of(vector < pivot);
            const Vec<Key> ordered = selected_first(vector, below);
            store(low, ordered);
            store(high - kStep, ordered);
            low += std::popcount(below);
            high -= kStep - std::popcount(below);
        }
    }
    const auto aside_end = std::copy(unread, unread_end, aside.begin() + 2 * kBlock);
    std::for_each(aside.begin(), aside_end,
                  [&](Key key) { *(key < pivot ? low++ : --high) = key; });
    return low - keys.data();
}

template <class Key>
Index partition_near_median(std::span<Key> keys, const Sorts& sorts) {
    std::array<Key, 255> samples;
    const Index count = std::clamp<Index>(std::ssize(keys) / 1024, 15, std::ssize(samples));
    const Index gap = std::ssize(keys) / count;
    for (Index i = 0; i < count; ++i) samples[i] = keys[i * gap + gap / 2];
    (sizeof(Key) == 4 ? sorts.of_int32 : sorts.of_int64)(samples.data(), count, nullptr);
    // Where most keys tie with the smallest, cut above them.
    const Key above_smallest =
        *std::upper_bound(samples.begin(), samples.begin() + count - 1, samples.front());
    return partition(keys, std::max(samples[count / 2], above_smallest));
}

}  // namespace poprisk::inline POPRISK_ISA
