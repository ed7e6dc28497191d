#include "core/chunks.hpp"

#include <span>
#include <vector>

#include "core/pool.hpp"

namespace poprisk {
namespace {

constexpr Index kMinChunkValues = Index{1} << 15;
constexpr Index kMaxChunkValues = Index{1} << 21;
constexpr Index kMaxChunkRows = Index{1} << 15;  // bounds the rounding of a running sum
constexpr Index kWantedChunks = 32;

Totals sum_pairwise(std::span<const Totals> parts) {
    if (parts.size() == 1) return parts.front();
    Totals total = sum_pairwise(parts.first(parts.size() / 2));
    total.add(sum_pairwise(parts.subspan(parts.size() / 2)));
    return total;
}

}  // namespace

Index rows_per_chunk(const Rows& rows) {
    const Index values = rows.count * rows.classes;
    const Index cost = rows.wide ? 2 : 1;  // of a value
    if (values * cost < kThreadedValues) return kThreadedValues;
    const Index share = std::clamp(values / kWantedChunks, kMinChunkValues / cost, kMaxChunkValues);
    const Index step = std::clamp<Index>(share / rows.classes, 1, kMaxChunkRows);
    // Whole vectors of rows keep every tile but the last in place.
    return step < 16 ? step : step / 16 * 16;
}

Totals sum_chunks(const Rows& rows, Index step, FunctionRef<Totals(Index, Index)> pass) {
    if (rows.count <= step) return pass(0, rows.count);
    std::vector<Totals> parts(ceil_div(rows.count, step));
    const bool threads_within_rows =
        rows.classes > kHugeRow && rows.count < 4 * Index{thread_count()};
    parallel_for(
        std::ssize(parts),
        [&](Index chunk) {
            parts[chunk] = pass(chunk * step, std::min(rows.count, (chunk + 1) * step));
        },
        !threads_within_rows);
    return sum_pairwise(parts);
}

}  // namespace poprisk
