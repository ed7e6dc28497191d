// Cutting a pass into chunks. The cuts depend on the shape alone and partial sums are added in a
// fixed order, so the thread count never changes a bit of the result.
#pragma once

#include "core/function_ref.hpp"
#include "core/rows.hpp"

namespace poprisk {

// Below this many values, waking a thread costs more than it saves.
constexpr Index kThreadedValues = Index{1} << 16;

// Longer rows are never held whole, and are themselves cut between threads.
constexpr Index kHugeRow = Index{1} << 18;

Index rows_per_chunk(const Rows& rows);

// Adds up pass(begin, end) over chunks of `step` rows.
Totals sum_chunks(const Rows& rows, Index step, FunctionRef<Totals(Index, Index)> pass);

}  // namespace poprisk
