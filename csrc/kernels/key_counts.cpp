#include "kernels/key_counts.hpp"

namespace poprisk::inline POPRISK_ISA {
namespace {

using BitSet = std::uint64_t;

POPRISK_INLINE int sum_of_positions(BitSet set) {
    constexpr std::array<BitSet, 6> kWithBit{0xaaaaaaaaaaaaaaaa, 0xcccccccccccccccc,
                                             0xf0f0f0f0f0f0f0f0, 0xff00ff00ff00ff00,
                                             0xffff0000ffff0000, 0xffffffff00000000};
    int sum = 0;
    for (int bit = 0; bit < 6; ++bit) sum += std::popcount(set & kWithBit[bit]) << bit;
    return sum;
}

// Takes in the keys up to the last of `ends`, and returns their number.
POPRISK_INLINE int add_short_steps(BitSet labels, BitSet ends, Stretch& stretch) {
    const int size = std::bit_width(ends);
    const BitSet rows = ~BitSet{0} >> (kKeyWindow - size);
    const BitSet positive = labels & rows;
    const BitSet negative = ~labels & rows;
    const int positives = std::popcount(positive);
    // Twice the pairs in which the positive comes first, and then each tied pair set to count once.
    int twice_area = positives * (2 * size - positives - 1) - 2 * sum_of_positions(positive);
    BitSet tied = ~ends & rows;
    for (int distance = 1; tied != 0; ++distance, tied &= tied >> 1) {
        twice_area += std::popcount(tied & negative & (positive >> distance)) -
                      std::popcount(tied & positive & (negative >> distance));
    }
    stretch.extend(positives, size - positives, twice_area);
    stretch.steps += std::popcount(ends);
    return size;
}

template <class Key>
Index add_long_step(const Key* first, const Key* limit, Stretch& stretch) {
    Index size = kKeyWindow;
    while (size < limit - first && (first[size] | 1) == (*first | 1)) size *= 2;
    size = std::upper_bound(first + size / 2, first + std::min(size, limit - first), *first | 1) -
           first;
    Index count = 0;
    for (Index i = 0; i < size; ++i) count += first[i] & 1;
    const auto positives = static_cast<double>(count);
    const auto negatives = static_cast<double>(size - count);
    stretch.extend(positives, negatives, positives * negatives);
    ++stretch.steps;
    return size;
}

}  // namespace

template <class Key>
void measure_keys(const Key* keys, Stretch& stretch) {
    Stretch sums{.begin = stretch.begin, .end = stretch.end};  // off the other threads' cache lines
    const Key* limit = keys + stretch.end;
    for (keys += stretch.begin; keys < limit;) {
        BitSet labels = 0;
        BitSet tied = 0;
#pragma GCC unroll 16
        for (Index i = 0; i < kKeyWindow; i += kLanes<Key>) {
            labels |= BitSet{positive_lanes(load(keys + i))} << i;
            tied |= BitSet{tied_lanes(keys + i)} << i;
        }
        BitSet ends = ~tied;
        if (limit - keys <= kKeyWindow) {
            const BitSet last = BitSet{1} << (limit - keys - 1);
            ends = (ends & (last - 1)) | last;
        }
        keys += ends != 0 ? add_short_steps(labels, ends, sums) : add_long_step(keys, limit, sums);
    }
    stretch = sums;
}

template void measure_keys(const std::int32_t*, Stretch&);
template void measure_keys(const std::int64_t*, Stretch&);

}  // namespace poprisk::inline POPRISK_ISA
