// Numbering the distinct values of an array, by their bytes.
#pragma once

#include <cstdint>
#include <vector>

#include "core/view.hpp"

namespace poprisk {

// Writes each item's code, counting in order of first appearance, and returns where each code
// first appears. The items lie next to each other.
std::vector<Index> number_items(const char* items, Index item_bytes, Index count,
                                std::int32_t* codes);

}  // namespace poprisk
