// Numbering the cells of a table that has one row of cells per group.
#pragma once

#include "simd/tile.hpp"

namespace poprisk::inline POPRISK_ISA {

// group * per_group + cell; without groups, the cells as they are.
template <class T>
const T* in_groups(Tile<T>& tile, const T* cells, Index per_group, const View& groups,
                   Index group_count) {
    if (!groups) return cells;
    const Vec<T> stride(static_cast<T>(per_group));
    return tile.derive([=](Vec<T> group, Vec<T> cell) { return mul_add(group, stride, cell); },
                       tile.require_indices(Operand::truth, tile.read(groups), group_count), cells);
}

}  // namespace poprisk::inline POPRISK_ISA
