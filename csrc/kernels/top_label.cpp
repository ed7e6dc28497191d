#include "kernels/categorical.hpp"
#include "kernels/transforms.hpp"

namespace poprisk {

template <>
Totals run<kIsa>(const TopLabel& job) {
    const Batch& batch = job.batch;
    return for_each_chunk<ClassTile>(batch.rows, [&]<class T>(ClassTile<T>& tile) {
        const bool needs_softmax = batch.kind == Kind::logits && job.confidence;
        for (tile.plan_for(batch.values); tile.next();) {
            const Panel<T> values = tile.panel(batch.values);
            const T* peak =
                needs_softmax ? peaks(tile, values) : checked_peaks(tile, batch.kind, values);
            tile.write(job.labels, top_labels(tile, values, peak));
            const auto share_of_peak = [](Vec<T> rest) { return T{1} / (rest + T{1}); };
            tile.write(
                job.confidence,
                needs_softmax ? tile.derive(share_of_peak, rests_of(tile, values, peak)) : peak);
        }
    });
}

}  // namespace poprisk
