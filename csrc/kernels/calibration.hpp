// The jobs that compare forecasts with how often they come true.
#pragma once

#include <vector>

#include "kernels/losses.hpp"

namespace poprisk {

// Sums by group and by uniform bin (lo, hi] of probability; of the top label's, if multiclass.
// An entry is the weight and its product with p - y or, in `detail`, with p, y, w and y (1 - y).
struct BinnedOutcomes {
    using Result = Totals;
    Batch batch;
    Index bins = 1;
    double span = 1;                // the bins cut up [0, span]
    const double* edges = nullptr;  // bins + 1, where half precision has moved them off k / bins
    View groups;                    // optional
    Index group_count = 1;
    bool detail = false;
    double* table = nullptr;
    double* ranges = nullptr;  // optional, if binary: each bin's lowest and highest p, or 1 and 0

    [[nodiscard]] Index width() const { return detail ? 5 : 2; }
};

// A multiclass batch as a binary one: is the top label right?
struct TopOutcomes {
    using Result = Totals;
    static constexpr int kAbsent = -2;
    Batch batch;
    bool as_logits = false;  // give the log odds of the top label, from logits
    View confidence;
    View outcomes;  // kAbsent in rows that are
};

// Consecutive steps of a ranking that share a fitted rate.
struct Pooled {
    Index start;
    double positives;
    double negatives;
    double rate;
};

// The falling rates that fit the steps of a ranking best. Every step must have some mass.
struct IsotonicFit {
    using Result = std::vector<Pooled>;
    Rows rows;
    View positives;
    View negatives;
};

// By output and by cell of the probability integral transform: the weight, and its product with
// the squared standard score and with the variance.
struct GaussianCells {
    using Result = Totals;
    static constexpr Index kWidth = 3;
    Rows rows;
    View mean;
    View spread;
    Spread spread_kind = Spread::var;
    Index cells = 2;  // even
    View outputs;     // optional
    Index output_count = 1;
    double* table = nullptr;
};

}  // namespace poprisk
