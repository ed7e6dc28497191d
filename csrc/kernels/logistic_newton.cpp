// Newton's method on the logistic loss. On a small group, its steps would cost more in Python than
// its passes do here.
#include <cmath>

#include "kernels/calibrators.hpp"
#include "simd/vec.hpp"

namespace poprisk {
namespace {

using Terms = std::array<double, LogisticLoss::kMaxTerms>;

constexpr int kMaxPasses = 400;
// Of the loss. The step that is then taken squares the error that is left.
constexpr double kTolerance = 1e-13;

// By elimination, which a positive definite Hessian needs no pivots for. Any other gives nothing.
std::optional<Terms> newton_step(LogisticLoss::Result sums, int terms) {
    auto& [loss, step, hessian] = sums;
    for (int j = 0; j < terms; ++j) {
        if (!(hessian[j][j] > 0)) return std::nullopt;
        for (int row = j + 1; row < terms; ++row) {
            const double factor = hessian[row][j] / hessian[j][j];
            step[row] -= factor * step[j];
            for (int k = j; k < terms; ++k) hessian[row][k] -= factor * hessian[j][k];
        }
    }
    for (int j = terms - 1; j >= 0; --j) {
        for (int k = j + 1; k < terms; ++k) step[j] -= hessian[j][k] * step[k];
        step[j] /= hessian[j][j];
    }
    return step;
}

}  // namespace

template <>
LogisticNewton::Result run<kIsa>(const LogisticNewton& job) {
    LogisticLoss trial = job.start;
    const int terms = trial.terms;
    Terms point = trial.coefficients;
    Terms step{};
    Terms curvature{};
    double best = kInf<double>;
    for (int pass = 0; pass < kMaxPasses; ++pass) {
        for (int j = 0; j < terms; ++j) trial.coefficients[j] = point[j] - step[j];
        const LogisticLoss::Result sums = run<kIsa>(trial);
        if (!(sums.loss <= best * (1 + 10 * kTolerance))) {
            for (double& each : step) each /= 4;
            continue;
        }
        point = trial.coefficients;
        best = sums.loss;
        const std::optional<Terms> next = newton_step(sums, terms);
        if (!next) break;
        step = *next;
        double gain = 0;
        // While a huge logit saturates, its fading curvature hides what the others would gain.
        bool steady = true;
        for (int j = 0; j < terms; ++j) {
            gain += step[j] * sums.gradient[j];
            steady = steady && sums.hessian[j][j] > 0.9 * curvature[j];
            curvature[j] = sums.hessian[j][j];
        }
        if (!std::isfinite(gain) || gain < 0) break;
        if (steady && gain <= kTolerance * sums.loss) {
            for (int j = 0; j < terms; ++j) point[j] -= step[j];
            return LogisticNewton::Optimum{point, sums};
        }
    }
    return std::nullopt;
}

}  // namespace poprisk
