// The jobs of the loss kernels.
#pragma once

#include "kernels/batch.hpp"

namespace poprisk {

struct CrossEntropyOptions : LossJob {
    const double* class_weights = nullptr;  // binary: negative, then positive
    double smoothing = 0;
    double clip = 0;
    bool subtract_entropy = false;  // makes it the KL divergence
    bool weigh_only = false;        // stop at the total weight, which a mean's gradient needs first
    View gradient;                  // optional; logits only
    View complement_gradient;
    double gradient_scale = 1;
};

struct CrossEntropy : CrossEntropyOptions {};
struct BinaryCrossEntropy : CrossEntropyOptions {
    bool outcomes_only = false;  // the truth lies in [0, 1], so -1 is no label
    View positive_weights;       // optional: multiplies each row's positive term
};

struct Brier : LossJob {};
struct Entropy : LossJob {};

// Class indices against a matrix, or labels against labels.
struct Accuracy : LossJob {
    Index top_k = 1;
};

enum class Spread : std::uint8_t { var, std, log_var };
enum class RegressionLoss : std::uint8_t { squared_error, gaussian_nll, crps };

// With gradients, the second sum is that of the spread's, before `gradient_scale`.
struct Regression {
    using Result = Totals;
    Rows rows;
    RegressionLoss loss = RegressionLoss::gaussian_nll;
    View mean;
    View spread;
    Spread spread_kind = Spread::var;
    double min_var = 0;
    bool through_floor = false;  // a raised spread gets the gradient at the floor, rather than 0
    bool with_constant = true;   // the NLL includes log(2 pi) / 2
    View losses;
    View mean_gradient;
    View spread_gradient;
    double gradient_scale = 1;
};

}  // namespace poprisk
