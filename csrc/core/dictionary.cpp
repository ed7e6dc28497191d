#include "core/dictionary.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

#include "core/pool.hpp"

namespace poprisk {
namespace {

constexpr Index kMinPartItems = Index{1} << 15;

// Open addressing over items of `Size` bytes, a constant where that allows a quicker comparison.
template <class Size>
class Dictionary {
public:
    Dictionary(const char* items, Size item_bytes)
        : items_(items), item_bytes_(item_bytes), slots_(1024) {}

    std::int32_t code_of(Index item) {
        const std::uint64_t hash = hash_of(item);
        for (std::size_t at = hash >> shift_;; at = (at + 1) & (slots_.size() - 1)) {
            const Slot& slot = slots_[at];
            if (slot.code < 0) return insert(at, hash, item);
            // Up to a word, the hash is one-to-one.
            if (slot.hash == hash && (item_bytes_ <= 8 || equal(item, first[slot.code])))
                return slot.code;
        }
    }

    std::vector<Index> first;

private:
    struct Slot {
        std::uint64_t hash = 0;
        std::int32_t code = -1;
    };

    [[nodiscard]] bool equal(Index a, Index b) const {
        return std::memcmp(items_ + a * item_bytes_, items_ + b * item_bytes_, item_bytes_) == 0;
    }

    [[nodiscard]] std::uint64_t hash_of(Index item) const {
        const char* bytes = items_ + item * item_bytes_;
        const auto mix = [](std::uint64_t word) {
            return (word ^ (word >> 32)) * 0x9e3779b97f4a7c15ULL;
        };
        std::uint64_t hash = 0;
        std::uint64_t word = 0;
        if (item_bytes_ < 8) {
            std::memcpy(&word, bytes, std::min<Index>(item_bytes_, 8));
            return mix(word);
        }
        for (Index at = 0; at < item_bytes_; at += 8) {
            std::memcpy(&word, bytes + std::min<Index>(at, item_bytes_ - 8), 8);
            hash = mix(hash ^ word);
        }
        return hash;
    }

    std::int32_t insert(std::size_t at, std::uint64_t hash, Index item) {
        if (first.size() == std::numeric_limits<std::int32_t>::max()) {
            throw std::invalid_argument("an array has more than 2^31 distinct values");
        }
        const auto code = static_cast<std::int32_t>(first.size());
        slots_[at] = {hash, code};
        first.push_back(item);
        if (3 * first.size() > slots_.size()) grow();
        return code;
    }

    void grow() {
        std::vector<Slot> larger(2 * slots_.size());
        --shift_;
        for (const Slot& slot : slots_) {
            if (slot.code < 0) continue;
            std::size_t at = slot.hash >> shift_;
            while (larger[at].code >= 0) at = (at + 1) & (larger.size() - 1);
            larger[at] = slot;
        }
        slots_.swap(larger);
    }

    const char* items_;
    Size item_bytes_;
    std::vector<Slot> slots_;
    int shift_ = 54;
};

// Each thread numbers a part on its own. The later parts then take over the first one's codes.
template <class Size>
std::vector<Index> number(const char* items, Size item_bytes, Index count, std::int32_t* codes) {
    const Index parts = std::clamp<Index>(count / kMinPartItems, 1, thread_count());
    const auto cut = [&](Index part) { return count * part / parts; };
    std::vector<Dictionary<Size>> dictionaries(parts, Dictionary<Size>(items, item_bytes));
    parallel_for(parts, [&](Index part) {
        Dictionary<Size> dictionary = std::move(dictionaries[part]);
        const Index end = cut(part + 1);
        for (Index item = cut(part); item < end; ++item) codes[item] = dictionary.code_of(item);
        dictionaries[part] = std::move(dictionary);
    });
    std::vector<std::vector<std::int32_t>> shared_codes(parts);
    for (Index part = 1; part < parts; ++part) {
        for (const Index item : dictionaries[part].first)
            shared_codes[part].push_back(dictionaries[0].code_of(item));
    }
    parallel_for(parts - 1, [&](Index index) {
        const std::int32_t* shared = shared_codes[index + 1].data();
        std::for_each(codes + cut(index + 1), codes + cut(index + 2),
                      [=](std::int32_t& code) { code = shared[code]; });
    });
    return std::move(dictionaries[0].first);
}

template <Index kBytes>
using Bytes = std::integral_constant<Index, kBytes>;

}  // namespace

std::vector<Index> number_items(const char* items, Index item_bytes, Index count,
                                std::int32_t* codes) {
    switch (item_bytes) {
        case 1: return number(items, Bytes<1>{}, count, codes);
        case 2: return number(items, Bytes<2>{}, count, codes);
        case 4: return number(items, Bytes<4>{}, count, codes);
        case 8: return number(items, Bytes<8>{}, count, codes);
        default: return number(items, item_bytes, count, codes);
    }
}

}  // namespace poprisk
