// Numbering the distinct values of a column, by their bytes.
#pragma once

#include <cstdint>
#include <vector>

#include "core/function_ref.hpp"
#include "core/view.hpp"

namespace poprisk {

// Two texts are equal if their bytes and their tags are.
struct Text {
    const char* data;
    Index size;
    Index tag;
};

// Fills in `count` texts from `begin` on. Several threads call it at once.
using ReadTexts = FunctionRef<void(Index begin, Index count, Text* texts)>;

// Writes each text's code, counting in order of first appearance, and returns where each code
// first appears.
std::vector<Index> number_texts(ReadTexts read, Index count, std::int32_t* codes);

// The same for items of one size that lie next to each other.
std::vector<Index> number_items(const char* items, Index item_bytes, Index count,
                                std::int32_t* codes);

}  // namespace poprisk
