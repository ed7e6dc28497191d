#include "kernels/top_class.hpp"
#include "kernels/transforms.hpp"

namespace poprisk {

template <>
Totals run<kIsa>(const TopLabel& job) {
    const Confidence wanted = job.confidence ? Confidence::probability : Confidence::unchanged;
    return for_each_chunk<ClassTile>(job.batch.rows, [&](auto& tile) {
        for (tile.plan_for(job.batch.values); tile.next();) {
            const auto [labels, confidence] = top_class(tile, job.batch, wanted);
            tile.write(job.labels, labels);
            tile.write(job.confidence, confidence);
        }
    });
}

}  // namespace poprisk
