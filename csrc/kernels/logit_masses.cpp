#include "kernels/binary_logits.hpp"
#include "kernels/calibrators.hpp"

namespace poprisk {

template <>
Totals run<kIsa>(const LogitMasses& job) {
    const Batch& batch = job.batch;
    const Coding coding = batch.rows.truth ? coding_of(batch, batch.rows.truth, true) : Coding{};
    return for_each_chunk_as<Tile<double>>(batch.rows, [&](Tile<double>& tile) {
        while (tile.next()) {
            const double* logits = binary_logits(tile, batch);
            if (tile.weights() != nullptr) {
                logits = tile.derive([](auto z, auto weight) { return keep(weight != 0.0, z); },
                                     logits, tile.weights());
            }
            tile.write(job.logits, logits);
            tile.add_weight();
            if (!batch.rows.truth) continue;
            const double* y = outcomes(tile, tile.truth(), coding);
            tile.write_weighted(job.positives, y);
            tile.write_weighted(job.negatives, tile.derive([](auto on) { return 1.0 - on; }, y));
        }
    });
}

}  // namespace poprisk
