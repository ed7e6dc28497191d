#include "kernels/sort.hpp"

#include <vector>

#include "core/pool.hpp"
#include "simd/lanes.hpp"

namespace poprisk::inline POPRISK_ISA {
namespace {

constexpr Index kMinSharedKeys = Index{1} << 13;
constexpr Index kLongSort = Index{1} << 21;
constexpr Index kSamples = 255;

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
void sort_alone(std::span<Key> keys, const Sorts& sorts) {
    if (keys.size() > 1)
        (sizeof(Key) == 4 ? sorts.of_int32 : sorts.of_int64)(keys.data(), std::ssize(keys),
                                                             nullptr);
}

template <class Key>
Index partition_near_median(std::span<Key> keys, const Sorts& sorts) {
    std::array<Key, kSamples> samples;
    for (Index i = 0; i < kSamples; ++i)
        samples[i] = keys[std::ssize(keys) * (2 * i + 1) / (2 * kSamples)];
    sort_alone(std::span<Key>(samples), sorts);
    // Where most keys tie with the smallest, cut above them.
    const auto above_smallest =
        std::upper_bound(samples.begin(), samples.end() - 1, samples.front());
    return partition(keys, std::max(samples[kSamples / 2], *above_smallest));
}

// Stops at the first block that is out of order.
template <class Key, class Precedes>
bool is_ordered(std::span<Key> keys, Key tag_bits, Precedes precedes) {
    constexpr Index kBlock = 8 * kLanes<Key>;
    for (Index begin = 1; begin < std::ssize(keys); begin += kBlock) {
        const Index end = std::min(begin + kBlock, std::ssize(keys));
        Key inversions = 0;
        for (Index i = begin; i < end; ++i)
            inversions += precedes(keys[i] | tag_bits, keys[i - 1] | tag_bits) ? 1 : 0;
        if (inversions != 0) return false;
    }
    return true;
}

// Rows often come ordered by score. Returns what is left to sort: all the keys, or none.
template <class Key>
std::span<Key> unless_ordered(std::span<Key> keys, Key tag_bits) {
    if (is_ordered(keys, tag_bits, std::less<>{})) return {};
    if (!is_ordered(keys, tag_bits, std::greater<>{})) return keys;
    std::reverse(keys.begin(), keys.end());
    return {};
}

}  // namespace

template <class Key>
void sort_keys(std::span<Key> keys, Index split, const Sorts& sorts, Key tag_bits) {
    using Piece = std::span<Key>;
    const std::array sides{unless_ordered(keys.first(split), tag_bits),
                           unless_ordered(keys.subspan(split), tag_bits)};
    if (thread_count() == 1 || std::ssize(sides[0]) + std::ssize(sides[1]) < kMinSharedKeys) {
        for (const Piece side : sides) sort_alone(side, sorts);
        return;
    }
    // Each round of cuts makes the threads meet, so only a long sort gains from many pieces.
    const Index pieces_per_thread = std::ssize(keys) < kLongSort ? 4 : 16;
    const Index share =
        std::max(kMinSharedKeys, std::ssize(keys) * 5 / (4 * pieces_per_thread * thread_count()));
    std::vector<Piece> ready;
    std::vector<Piece> large;
    const auto file = [&](Piece piece, bool may_split) {
        (may_split && std::ssize(piece) >= share ? large : ready).push_back(piece);
    };
    for (const Piece side : sides) file(side, true);
    while (!large.empty()) {
        const std::vector<Piece> pieces = std::exchange(large, {});
        std::vector<Index> cuts(pieces.size());
        parallel_for(std::ssize(pieces),
                     [&](Index i) { cuts[i] = partition_near_median(pieces[i], sorts); });
        for (std::size_t i = 0; i < pieces.size(); ++i) {
            for (const Piece part : {pieces[i].first(cuts[i]), pieces[i].subspan(cuts[i])}) {
                // A cut that achieved little is not tried again, which bounds the depth.
                file(part, part.size() < pieces[i].size() / 8 * 7);
            }
        }
    }
    std::ranges::sort(ready, std::greater<>{}, [](Piece piece) { return piece.size(); });
    parallel_for(std::ssize(ready), [&](Index i) { sort_alone(ready[i], sorts); });
}

template void sort_keys(std::span<std::int32_t>, Index, const Sorts&, std::int32_t);
template void sort_keys(std::span<std::int64_t>, Index, const Sorts&, std::int64_t);

}  // namespace poprisk::inline POPRISK_ISA
