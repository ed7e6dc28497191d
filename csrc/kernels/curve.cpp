#include "kernels/steps.hpp"

namespace poprisk {
namespace {

void read_steps(const Curve& job, const Stretch& stretch, StepSink sink) {
    StepTile tile;
    for (Index begin = stretch.begin; begin < stretch.end; begin += kTileRows) {
        tile.size = std::min(kTileRows, stretch.end - begin);
        read_rows(job.positives, begin, tile.size, tile.positives.data());
        read_rows(job.negatives, begin, tile.size, tile.negatives.data());
        sink(tile);
    }
}

}  // namespace

template <>
Areas run<kIsa>(const Curve& job) {
    std::vector<Stretch> stretches;
    cut_stretches(0, job.steps, [](Index step) { return step + 1; }, stretches);
    const auto walk = [&](const Stretch& stretch, StepSink sink) {
        read_steps(job, stretch, sink);
    };
    measure_stretches(stretches, walk);
    return walk_steps(stretches, job.arrays, false, true, walk);
}

}  // namespace poprisk
