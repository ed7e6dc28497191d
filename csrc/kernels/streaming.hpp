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

struct Placement {
    Index bins = 0;
    int level = 0;
};

// Gives each step of two rankings its bin in their merge. At level 0 a bin is one score; each
// higher level joins some bins of the one below. The result has the lowest level, from `level` up,
// that leaves at most `capacity` bins. That depends on the set of scores alone, not on their order.
struct PlaceSteps {
    using Result = Placement;
    const double* scores = nullptr;  // descending in [0, split) and in [split, steps)
    Index split = 0;
    Index steps = 0;
    bool logits = false;
    int level = 0;
    Index capacity = 0;
    Index* bins = nullptr;
};

enum class Combination : std::uint8_t { sum, least, greatest, count };

// Combines the values of the steps in each bin: int64 for `count`, otherwise double.
struct CombineSteps {
    using Result = bool;  // whether every step's bin was in range

    struct Column {
        Combination how;
        const void* first;   // of steps [0, split)
        const void* second;  // of the others
        Index split;
        void* combined;
    };
    const Index* bins = nullptr;
    Index steps = 0;
    Index bin_count = 0;
    std::vector<Column> columns;
};

}  // namespace poprisk
