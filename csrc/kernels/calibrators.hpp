// The passes behind fitting and applying calibrators, and testing calibration.
#pragma once

#include <optional>

#include "kernels/batch.hpp"

namespace poprisk {

// Binary rows, checked, as logits with a positive and a negative mass. Absent rows are all 0.
struct LogitMasses {
    using Result = Totals;
    Batch batch;
    View logits;
    View positives;
    View negatives;
};

// The cross entropy of sigmoid(c0 + c1 x1 + c2 x2), over the rows whose features are finite.
struct LogisticLoss {
    static constexpr int kMaxTerms = 3;

    struct Result {
        double loss = 0;
        std::array<double, kMaxTerms> gradient{};
        std::array<std::array<double, kMaxTerms>, kMaxTerms> hessian{};
    };

    Rows rows;
    int terms = 1;  // the intercept, and the features
    std::array<View, kMaxTerms - 1> features;
    std::array<double, kMaxTerms> coefficients{};
    View positives;
    View negatives;
};

// The coefficients of least loss, from those of `start` on; nothing if Newton's method fails.
struct LogisticNewton {
    struct Optimum {
        std::array<double, LogisticLoss::kMaxTerms> coefficients;
        LogisticLoss::Result sums;  // one negligible step before them
    };
    using Result = std::optional<Optimum>;

    LogisticLoss start;
};

// The curve through rising knots whose heights never fall: straight between them, flat beyond.
struct Interpolate {
    using Result = Totals;
    Rows rows;
    View input;
    View output;
    Index count = 1;
    const double* knots = nullptr;
    const double* heights = nullptr;
};

// Sums of a class's shortfall below the row's highest logit. The derivative of the cross entropy in
// the inverse temperature is observed minus expected, and its second derivative is the variance.
struct Shortfalls {
    using Result = Totals;
    // The last is the truth's weight on masked classes, which the others leave out.
    enum Slot : std::uint8_t { kExpected, kVariance, kObserved, kMasked };

    Batch batch;
    double inverse_temperature = 1;
};

// One group's running sum of weight times (outcome - forecast). The bindings hand these out as rows
// of doubles.
struct Walk {
    double rows;
    double weight;
    double predicted;
    double position;
    double extreme;  // the position farthest from 0 at the end of a block of ties
    double variance;
    double strides;     // each block's standard deviation times its rise in variance cubed
    double last_block;  // the variance of the last block that has any
    double largest_block;
    double up_jumps;      // each row's variance times the square of its move if positive
    double down_jumps;    // and if negative
    double squares;       // of the rows' moves
    double cluster_end;   // the sum of the squares of the clusters' own walks
    double cluster_peak;  // its largest value on the way
    double open_block;
    double open_step;
};

// Walks a ranking from its lowest step up, for all groups at once.
struct CumulativeWalks {
    using Result = bool;  // whether every position and code was in range

    Index steps = 0;
    Index rows = 0;
    const double* probs = nullptr;
    // Without starts each step is one entry: `outcomes` is its sum, and `counts` its rows.
    const Index* starts = nullptr;
    const double* counts = nullptr;
    const double* outcomes = nullptr;
    const double* weights = nullptr;
    const std::int32_t* groups = nullptr;
    const std::int32_t* clusters = nullptr;  // none may span two groups
    Index group_count = 1;
    Index cluster_count = 0;
    Walk* walks = nullptr;  // zeroed
};

}  // namespace poprisk
