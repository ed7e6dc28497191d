// What the kernels that compare truth with predictions are given.
#pragma once

#include "core/rows.hpp"

namespace poprisk {

enum class Kind : std::uint8_t { logits, probs, scores, predicted };

struct Batch {
    Rows rows;
    Kind kind = Kind::logits;
    View values;
    bool multiclass = false;    // `values` has a class axis; otherwise each value is a binary row
    bool distribution = false;  // so has the truth
    View complement;            // the negative column, where binary predictions came as two
    double positive = kUnset;   // the positive label; unset: 1, against 0 or -1
};

// The totals hold the loss in their first sum, and the divisor of its mean as their weight.
struct LossJob {
    using Result = Totals;
    Batch batch;
    View losses;  // optional: weight times loss, row by row
};

}  // namespace poprisk
