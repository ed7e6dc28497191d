// The jobs that let rankings merge, and small batches wait in a buffer.
#pragma once

#include <vector>

#include "kernels/batch.hpp"

namespace poprisk {

// Checks a binary batch with hard or soft labels, and writes its outcomes.
struct CheckedOutcomes {
    using Result = Totals;
    Batch batch;
    double ignored = kUnset;  // what is written for an ignored row
    View outcomes;
};

// Merges rankings, and returns the number of steps. The columns are the descending scores, then
// `masses` that add where scores tie, then perhaps the highest score of each step.
struct MergeRuns {
    using Result = Index;

    struct Run {
        Index steps = 0;
        std::vector<View> columns;
    };
    std::vector<Run> runs;
    Index masses = 0;
    bool counts = false;        // whether the merged masses are int64; all else is double
    std::vector<void*> merged;  // each with room for the steps of all runs
};

struct Binned {
    Index bins = 0;
    int level = 0;
};

// Joins the steps of a merged ranking into bins, in place. At level 0 a bin is one score; each
// higher level joins some bins of the one below. The result has the lowest level, from `level` up,
// that leaves at most `capacity` bins. That depends on the set of scores alone, not on their order.
struct BinSteps {
    using Result = Binned;
    Index steps = 0;
    std::vector<void*> columns;  // as merged, with the highest scores
    bool counts = false;
    bool logits = false;
    int level = 0;
    Index capacity = 0;
};

}  // namespace poprisk
