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
struct BinaryCrossEntropy : CrossEntropyOptions {};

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
    View losses;
    View mean_gradient;
    View spread_gradient;
    double gradient_scale = 1;
};

}  // namespace poprisk
