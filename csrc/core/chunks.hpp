// Cutting a pass into chunks. The cuts depend on the shape alone and partial sums are added in a
// fixed order, so the thread count never changes a bit of the result.
#pragma once

#include <bit>
#include <span>

#include "core/function_ref.hpp"
#include "core/rows.hpp"

namespace poprisk {

// Below this many values, waking a thread costs more than it saves.
constexpr Index kThreadedValues = Index{1} << 16;

// Longer rows are summed in parts of this length, which bounds the rounding of a sum in float.
constexpr Index kSegment = 2048;

// Longer rows are never held whole, and are themselves cut between threads.
constexpr Index kHugeRow = Index{1} << 18;

// So many rows of class-major input use whole cache lines.
constexpr Index kClassMajorRows = 128;

// Whether long rows are read many at a time, a few classes after another.
inline bool is_streamed(const Rows& rows) {
    return rows.class_major && rows.classes > kSegment && rows.classes <= kHugeRow;
}

Index rows_per_chunk(const Rows& rows);

// How many chunks one task takes: a power of two, and more than 1 only for class-major input.
Index chunks_per_task(const Rows& rows, Index step);

// Splits at powers of two, so that the chunks of a task add up as they would apart.
template <class Sum>
Sum sum_pairwise(std::span<const Sum> parts) {
    if (parts.size() == 1) return parts.front();
    const std::size_t split = std::bit_floor(parts.size() - 1);
    Sum total = sum_pairwise(parts.first(split));
    total += sum_pairwise(parts.subspan(split));
    return total;
}

// Adds up pass(begin, end) over chunks of `step` rows.
Totals sum_chunks(const Rows& rows, Index step, FunctionRef<Totals(Index, Index)> pass);

}  // namespace poprisk
