// Walking the steps of a ranking, however it is held: areas and stored curves come from here.
#pragma once

#include <span>
#include <vector>

#include "kernels/ranking.hpp"
#include "simd/transfer.hpp"

namespace poprisk::inline POPRISK_ISA {

// A stretch of a sorted sequence that splits no step.
struct Stretch {
    Index begin = 0;
    Index end = 0;
    Index steps = 0;
    double positives = 0;
    double negatives = 0;
    double twice_area = 0;  // of its own curve, where its ranking can tell that without a walk

    // Takes in the steps that follow.
    void extend(double more_positives, double more_negatives, double their_twice_area) {
        twice_area += 2 * positives * more_negatives + their_twice_area;
        positives += more_positives;
        negatives += more_negatives;
    }
};

// Cuts [begin, end) into stretches, by its length and ties alone. step_end(i) is where the step
// of element i ends.
void cut_stretches(Index begin, Index end, FunctionRef<Index(Index)> step_end,
                   std::vector<Stretch>& stretches);

// Consecutive steps. The scores are needed only where they are stored, and so are the ends.
struct StepTile {
    template <class Value>
    using Column = std::array<Value, kTileRows + 2 * kMaxLanes>;

    Index size = 0;
    alignas(kCacheLine) Column<double> positives;
    alignas(kCacheLine) Column<double> negatives;
    alignas(kCacheLine) Column<double> scores;
    alignas(kCacheLine) Column<Index> ends;
};

using StepSink = FunctionRef<void(StepTile&)>;

// Passes a stretch's steps to the sink, in order.
using StepWalk = FunctionRef<void(const Stretch&, StepSink)>;

Areas walk_steps(std::span<const Stretch> stretches, const StepArrays& arrays, bool counts,
                 bool with_precision, StepWalk walk);

// The AUC from the stretches' own areas.
Areas join_areas(std::span<const Stretch> stretches);

Index count_steps(std::span<const Stretch> stretches);

}  // namespace poprisk::inline POPRISK_ISA
