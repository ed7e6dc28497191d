#include <cmath>

#include "kernels/binary_inputs.hpp"
#include "kernels/streaming.hpp"

namespace poprisk {

template <>
Totals run<kIsa>(const CheckedOutcomes& job) {
    const Batch& batch = job.batch;
    const Coding coding = coding_of(batch, batch.rows.truth, true);
    return for_each_chunk(batch.rows, [&]<class T>(Tile<T>& tile) {
        const Vec<T> ignore(static_cast<T>(batch.rows.ignore));
        const Vec<T> ignored(static_cast<T>(job.ignored));
        const auto marked = [=](Vec<T> label, Vec<T> y) {
            return choose(label == ignore, ignored, y);
        };
        while (tile.next()) {
            const T* truth = outcomes(tile, tile.truth(), coding);
            binary_predictions(tile, batch);
            tile.write(job.outcomes, tile.derive(marked, tile.truth(), truth));
        }
    });
}

}  // namespace poprisk
