#include "core/chunks.hpp"

#include <vector>

#include "core/pool.hpp"

namespace poprisk {
namespace {

constexpr Index kMinChunkValues = Index{1} << 15;
constexpr Index kMaxChunkValues = Index{1} << 21;
constexpr Index kMaxChunkRows = Index{1} << 15;  // bounds the rounding of a running sum
constexpr Index kWantedChunks = 32;
constexpr Index kLeastTasks = 8;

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

Index chunks_per_task(const Rows& rows, Index step) {
    if (!rows.class_major || rows.classes > kHugeRow) return 1;
    // Threads can share the classes of streamed rows, but need a task each of other rows.
    const Index wanted = is_streamed(rows)
                             ? kClassMajorRows
                             : std::max(std::min(kClassMajorRows, rows.count / kLeastTasks),
                                        std::min(8 * kClassMajorRows, rows.count / kWantedChunks));
    return static_cast<Index>(std::bit_floor<std::size_t>(std::max<Index>(wanted / step, 1)));
}

Totals sum_chunks(const Rows& rows, Index step, FunctionRef<Totals(Index, Index)> pass) {
    if (rows.count <= step) return pass(0, rows.count);
    std::vector<Totals> parts(ceil_div(rows.count, step));
    const bool divisible = rows.classes > kHugeRow ||
                           (is_streamed(rows) && rows.classes / kSegment > std::ssize(parts));
    const bool threads_within_rows = divisible && std::ssize(parts) < 4 * Index{thread_count()};
    parallel_for(
        std::ssize(parts),
        [&](Index chunk) {
            parts[chunk] = pass(chunk * step, std::min(rows.count, (chunk + 1) * step));
        },
        !threads_within_rows);
    return sum_pairwise<Totals>(parts);
}

}  // namespace poprisk
