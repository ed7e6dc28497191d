// The job behind fitting a logistic regression.
#pragma once

#include "core/rows.hpp"

namespace poprisk {

// The summed cross entropy of the logits (x - centre) . coef + intercept, in one pass over x.
// The truth is 0 or 1. Both `parameters` and `gradient` hold the columns, then the intercept.
struct LogisticGradient {
    using Result = Totals;
    Rows rows;  // whose classes are the columns of x
    View x;
    const double* centre = nullptr;
    const double* parameters = nullptr;
    View logits;                 // optional output
    double* gradient = nullptr;  // added to
    bool with_hessian = false;   // its lower triangle then follows the gradient, in a square
};

}  // namespace poprisk
