#include "kernels/binary_inputs.hpp"
#include "kernels/transforms.hpp"

namespace poprisk {

template <>
Totals run<kIsa>(const PositiveColumn& job) {
    return for_each_chunk(job.batch.rows, [&](auto& tile) {
        while (tile.next()) tile.write(job.output, binary_predictions(tile, job.batch).values);
    });
}

}  // namespace poprisk
