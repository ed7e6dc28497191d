#include "core/pool.hpp"
#include "kernels/steps.hpp"
#include "simd/reducer.hpp"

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

void measure(const Curve& job, Stretch& stretch) {
    Reducer positives;
    Reducer negatives;
    read_steps(job, stretch, [&](StepTile& tile) {
        positives.add(0, tile.positives.data(), nullptr, tile.size);
        negatives.add(0, tile.negatives.data(), nullptr, tile.size);
    });
    stretch = {stretch.begin, stretch.end, stretch.end - stretch.begin, positives.total(),
               negatives.total()};
}

}  // namespace

template <>
Areas run<kIsa>(const Curve& job) {
    std::vector<Stretch> stretches;
    cut_stretches(0, job.steps, [](Index step) { return step + 1; }, stretches);
    const auto walk = [&](const Stretch& stretch, StepSink sink) {
        read_steps(job, stretch, sink);
    };
    parallel_for(std::ssize(stretches), [&](Index i) { measure(job, stretches[i]); });
    return walk_steps(stretches, job.arrays, false, true, walk);
}

}  // namespace poprisk
