#include "kernels/sort.hpp"

#include <vector>

#include "core/memory.hpp"
#include "core/pool.hpp"
#include "kernels/partition.hpp"

namespace poprisk::inline POPRISK_ISA {
namespace {

constexpr Index kMinSharedKeys = Index{1} << 13;
constexpr Index kLongSort = Index{1} << 21;
constexpr Index kMinPackedKeys = 256;
constexpr Index kMaxPackedKeys = Index{1} << 13;

// Vector sorts take half the time on 32-bit keys. So this sorts words of a key's leading bits and
// its position, and then the few keys that those bits did not tell apart.
void sort_by_leading_bits(std::span<std::int64_t> keys, const Sorts& sorts) {
    const Index size = std::ssize(keys);
    std::int64_t low = keys[0];
    std::int64_t high = keys[0];
    for (const std::int64_t key : keys) {
        low = std::min(low, key);
        high = std::max(high, key);
    }
    const auto above_low = [low](std::int64_t key) {
        return static_cast<std::uint64_t>(key) - static_cast<std::uint64_t>(low);
    };
    const int position_bits = std::bit_width(keys.size() - 1);
    const int dropped = std::max<int>(std::bit_width(above_low(high)) + position_bits - 31, 0);
    Scratch scratch;
    auto* __restrict words = scratch.take<std::int32_t>(size);
    auto* __restrict unsorted = scratch.take<std::int64_t>(size);
    for (Index i = 0; i < size; ++i) {
        unsorted[i] = keys[i];
        words[i] =
            static_cast<std::int32_t>(((above_low(keys[i]) >> dropped) << position_bits) | i);
    }
    sorts.of_int32(words, size, nullptr);
    const std::int32_t position = (1 << position_bits) - 1;
    keys[0] = unsorted[words[0] & position];
    for (Index i = 1; i < size; ++i) {
        keys[i] = unsorted[words[i] & position];
        if (keys[i] >= keys[i - 1]) [[likely]]
            continue;
        Index begin = i - 1;
        while (begin > 0 && (words[begin - 1] ^ words[i]) <= position) --begin;
        for (; i + 1 < size && (words[i + 1] ^ words[i]) <= position; ++i)
            keys[i + 1] = unsorted[words[i + 1] & position];
        if (i == begin + 1) {
            std::swap(keys[begin], keys[i]);
        } else {
            sorts.of_int64(&keys[begin], i + 1 - begin, nullptr);
        }
    }
}

// A cut that achieved little is not tried again, which bounds the depth.
bool gained(std::size_t part, std::size_t whole) { return part < whole / 8 * 7; }

template <class Key>
void sort_alone(std::span<Key> keys, const Sorts& sorts, bool may_split = true) {
    if (keys.size() < 2) return;
    if constexpr (sizeof(Key) == 4) {
        sorts.of_int32(keys.data(), std::ssize(keys), nullptr);
    } else if (!may_split || std::ssize(keys) < kMinPackedKeys) {
        sorts.of_int64(keys.data(), std::ssize(keys), nullptr);
    } else if (std::ssize(keys) <= kMaxPackedKeys) {
        sort_by_leading_bits(keys, sorts);
    } else {
        const Index cut = partition_near_median(keys, sorts);
        for (const auto part : {keys.first(cut), keys.subspan(cut)})
            sort_alone(part, sorts, gained(part.size(), keys.size()));
    }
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
                file(part, gained(part.size(), pieces[i].size()));
            }
        }
    }
    std::ranges::sort(ready, std::greater<>{}, [](Piece piece) { return piece.size(); });
    parallel_for(std::ssize(ready), [&](Index i) { sort_alone(ready[i], sorts); });
}

void reverse_if_falling(std::span<std::int64_t> keys, std::int64_t tag_bits) {
    if (!is_ordered(keys, tag_bits, std::greater<>{})) return;
    std::ranges::reverse(keys);
    for (auto run = keys.begin(); run != keys.end();) {
        const auto end = std::find_if(
            run + 1, keys.end(), [=](std::int64_t key) { return ((key ^ *run) & ~tag_bits) != 0; });
        std::reverse(std::exchange(run, end), end);
    }
}

template void sort_keys(std::span<std::int32_t>, Index, const Sorts&, std::int32_t);
template void sort_keys(std::span<std::int64_t>, Index, const Sorts&, std::int64_t);

}  // namespace poprisk::inline POPRISK_ISA
