#include "kernels/counting.hpp"
#include "simd/tally.hpp"

namespace poprisk {

template <>
Totals run<kIsa>(const GroupSums& job) {
    return tally_each_chunk(
        job.rows, job.table, job.groups, 1 + job.column_count, [&](auto& tile, Tally& tally) {
            const auto column = [&](int index) { return tile.read(job.columns[index]); };
            while (tile.next()) {
                const auto* codes =
                    as_codes(tile, tile.require_indices(Operand::truth, tile.truth(), job.groups));
                tile.add_weight();
                switch (job.column_count) {
                    case 0: tally.add(tile, codes); break;
                    case 1: tally.add(tile, codes, column(0)); break;
                    case 2: tally.add(tile, codes, column(0), column(1)); break;
                    default: tally.add(tile, codes, column(0), column(1), column(2));
                }
            }
        });
}

}  // namespace poprisk
