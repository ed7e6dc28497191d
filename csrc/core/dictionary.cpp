#include "core/dictionary.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "core/memory.hpp"
#include "core/pool.hpp"

namespace poprisk {
namespace {

constexpr Index kMinPartItems = Index{1} << 13;
constexpr Index kBlockItems = 256;
constexpr Index kItemsAhead = 16;
constexpr std::size_t kCachedSlots = std::size_t{1} << 14;

using Word = std::uint64_t;

template <class Stored = Word>
Word word_at(const char* bytes) {
    return fetch<Stored>(bytes);
}

// One-to-one.
Word hash_of(Word word) { return (word ^ (word >> 32)) * 0x9e3779b97f4a7c15ULL; }

// A text with its first and last bytes at hand, which for most labels are all of it.
struct Key {
    explicit Key(const Text& given) : text(given) {
        const char* end = text.data + text.size;
        if (text.size >= 4) {
            // In halves that may coincide, since nothing could predict a branch on the size.
            const Index step = 4 * static_cast<Index>(text.size >= 8);
            head = word_at<std::uint32_t>(text.data) | word_at<std::uint32_t>(text.data + step)
                                                           << 32;
            tail = word_at<std::uint32_t>(end - 4 - step) | word_at<std::uint32_t>(end - 4) << 32;
        } else if (text.size > 0) {
            head = word_at<std::uint8_t>(text.data) | word_at<std::uint8_t>(end - 1) << 8;
            tail = word_at<std::uint8_t>(text.data + text.size / 2);
        }
    }

    bool operator==(const Key& other) const {
        Word difference =
            (head ^ other.head) | (tail ^ other.tail) |
            static_cast<Word>((text.size ^ other.text.size) | (text.tag ^ other.text.tag));
        if (difference != 0) return false;
        for (Index at = 8; at < text.size - 8; at += 8)
            difference |= word_at(text.data + at) ^ word_at(other.text.data + at);
        return difference == 0;
    }

    Text text;
    Word head = 0;
    Word tail = 0;
};

Word hash_of(const Key& key) {
    Word hash = key.head + static_cast<Word>(key.text.size);
    for (Index at = 8; at < key.text.size - 8; at += 8)
        hash = hash_of(hash ^ word_at(key.text.data + at));
    return hash_of(hash_of(hash) + key.tail);
}

// Open addressing.
template <class Item>
class Dictionary {
public:
    // Writes the codes of item_at(0), item_at(1), ..., which were found at position_of(0), ...
    template <class ItemAt, class PositionOf>
    void number(Index count, ItemAt item_at, PositionOf position_of, std::int32_t* codes) {
        for (Index i = 0; i < count; ++i) {
            if (slots_.size() > kCachedSlots && i + kItemsAhead < count)
                __builtin_prefetch(&slots_[hash_of(item_at(i + kItemsAhead)) >> shift_]);
            codes[i] = code_of(item_at(i), position_of(i));
        }
    }

    std::vector<Item> items;
    std::vector<Index> first;

private:
    struct Slot {
        Word hash = 0;
        std::int32_t code = -1;
    };

    [[gnu::always_inline]] std::int32_t code_of(const Item& item, Index position) {
        const Word hash = hash_of(item);
        for (std::size_t at = hash >> shift_;; at = (at + 1) & (slots_.size() - 1)) {
            const Slot& slot = slots_[at];
            if (slot.code < 0) return insert(at, hash, item, position);
            if (slot.hash == hash && (std::is_same_v<Item, Word> || items[slot.code] == item))
                return slot.code;
        }
    }

    [[gnu::noinline]] std::int32_t insert(std::size_t at, Word hash, Item item, Index position) {
        if (first.size() == std::numeric_limits<std::int32_t>::max()) {
            throw std::invalid_argument("an array has more than 2^31 distinct values");
        }
        const auto code = static_cast<std::int32_t>(first.size());
        slots_[at] = {hash, code};
        items.push_back(item);
        first.push_back(position);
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

    std::vector<Slot> slots_ = std::vector<Slot>(256);
    int shift_ = 56;
};

// Each thread numbers a part on its own. The later parts then take over the first one's codes.
// for_each(begin, end, visit) calls visit(start, size, item_at) on stretches of the items.
template <class Item, class ForEach>
std::vector<Index> number(Index count, std::int32_t* codes, ForEach for_each) {
    const Index least = std::is_same_v<Item, Word> ? 4 * kMinPartItems : kMinPartItems;
    const Index parts = std::clamp<Index>(count / least, 1, thread_count());
    const auto cut = [&](Index part) { return count * part / parts; };
    std::vector<Dictionary<Item>> dictionaries(parts);
    parallel_for(parts, [&](Index part) {
        Dictionary<Item> dictionary = std::move(dictionaries[part]);
        for_each(cut(part), cut(part + 1), [&](Index start, Index size, auto item_at) {
            dictionary.number(size, item_at, [=](Index i) { return start + i; }, codes + start);
        });
        dictionaries[part] = std::move(dictionary);
    });
    std::vector<std::vector<std::int32_t>> shared_codes(parts);
    for (Index part = 1; part < parts; ++part) {
        const Dictionary<Item>& own = dictionaries[part];
        shared_codes[part].resize(own.items.size());
        dictionaries[0].number(
            std::ssize(own.items), [&](Index i) { return own.items[i]; },
            [&](Index i) { return own.first[i]; }, shared_codes[part].data());
    }
    parallel_for(parts - 1, [&](Index index) {
        const std::int32_t* shared = shared_codes[index + 1].data();
        std::for_each(codes + cut(index + 1), codes + cut(index + 2),
                      [=](std::int32_t& code) { code = shared[code]; });
    });
    return std::move(dictionaries[0].first);
}

template <class Stored>
std::vector<Index> number_words(const char* items, Index count, std::int32_t* codes) {
    return number<Word>(count, codes, [=](Index begin, Index end, auto visit) {
        visit(begin, end - begin,
              [=](Index i) { return word_at<Stored>(items + (begin + i) * sizeof(Stored)); });
    });
}

}  // namespace

std::vector<Index> number_texts(ReadTexts read, Index count, std::int32_t* codes) {
    return number<Key>(count, codes, [=](Index begin, Index end, auto visit) {
        std::array<Text, kBlockItems> texts;
        for (Index start = begin; start < end; start += kBlockItems) {
            const Index size = std::min(kBlockItems, end - start);
            read(start, size, texts.data());
            visit(start, size, [&](Index i) { return Key(texts[i]); });
        }
    });
}

std::vector<Index> number_items(const char* items, Index item_bytes, Index count,
                                std::int32_t* codes) {
    const auto read = [=](Index begin, Index size, Text* texts) {
        for (Index i = 0; i < size; ++i)
            texts[i] = {items + (begin + i) * item_bytes, item_bytes, 0};
    };
    switch (item_bytes) {
        case 1: return number_words<std::uint8_t>(items, count, codes);
        case 2: return number_words<std::uint16_t>(items, count, codes);
        case 4: return number_words<std::uint32_t>(items, count, codes);
        case 8: return number_words<Word>(items, count, codes);
        default: return number_texts(read, count, codes);
    }
}

}  // namespace poprisk
