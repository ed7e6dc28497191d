// The jobs of the ranking kernels. A step is one distinct score; steps run from the highest down.
#pragma once

#include "core/function_ref.hpp"
#include "kernels/batch.hpp"

namespace poprisk {

// In-place ascending sorts of signed integers, callable from any thread.
struct Sorts {
    using Function = int (*)(void* keys, Index count, void* unused);
    Function of_int32;
    Function of_int64;
};

// Where to store the steps. Any pointer may be null. Masses and their running sums are int64
// where they count rows, and double where they sum weights or fractional outcomes.
struct StepArrays {
    double* scores = nullptr;
    void* positives = nullptr;
    void* negatives = nullptr;
    void* true_positives = nullptr;
    void* false_positives = nullptr;  // these two go together
    bool counts_as_double = false;
    Index* ends = nullptr;  // in the row order, one past each step's last row
};

struct Areas {
    Totals totals;  // the sums are the positive and the negative mass
    double auc = kUnset;
    double average_precision = kUnset;
};

struct Rank {
    using Result = Areas;
    Batch batch;
    Sorts sorts{};
    bool soft = false;  // outcomes may be fractions
    bool with_precision = false;
    Index* order = nullptr;  // optional: receives the rows that are present, by descending score
    // Called once the number of steps is known, unless the input is bad.
    FunctionRef<StepArrays(Index steps, bool counts)> allocate;
};

// Ranks each column of a valid batch by itself. Its weights have a class axis, and so has the truth
// unless `labels` is given.
struct RankColumns {
    using Result = void;
    static constexpr Index kAreas = 4;  // AUC, average precision, positive and negative mass
    Batch batch;
    const std::int32_t* labels = nullptr;  // optional: each row's one positive column
    Sorts sorts{};
    bool with_precision = false;
    double* areas = nullptr;  // columns by kAreas
};

// The running sums and areas of steps that are already known, as double.
struct Curve {
    using Result = Areas;
    Index steps = 0;
    View positives;
    View negatives;
    StepArrays arrays;
};

// Drops the inner points of a curve, in place, at which it goes straight on: with equal gains on
// either side, or for `recall_only` with no true positive gained on either. Returns the number
// left.
struct ThinCurve {
    using Result = Index;
    Index points = 0;
    double* true_positives = nullptr;
    double* false_positives = nullptr;
    double* thresholds = nullptr;
    bool recall_only = false;
};

// Weighted and ordered rankings pack a row's number beside its score.
constexpr Index kMaxOrderedRows = Index{1} << 31;

}  // namespace poprisk
