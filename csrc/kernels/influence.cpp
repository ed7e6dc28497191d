#include <algorithm>
#include <array>

#include "core/pool.hpp"
#include "kernels/resampling.hpp"
#include "simd/transfer.hpp"

namespace poprisk {
namespace {

constexpr Index kTile = 256;
constexpr Index kStepsPerTask = Index{1} << 14;
using Column = std::array<double, kTile>;

}  // namespace

template <>
std::array<double, 2> run<kIsa>(const PlacementSquares& job) {
    std::array<Column, 4> columns;
    const auto& [positives, negatives, positive_squares, negative_squares] = columns;
    const double per_positive = 1 / job.positives;
    const double per_negative = 1 / job.negatives;
    std::array<double, 2> above{};
    std::array<double, 2> sums{};
    for (Index begin = 0; begin < job.steps; begin += kTile) {
        const Index size = std::min(kTile, job.steps - begin);
        for (int k = 0; k < 4; ++k) read_rows(job.columns[k], begin, size, columns[k].data());
        std::array<double, 2> part{};
        for (Index i = 0; i < size; ++i) {
            const double of_positive =
                ((1 - job.auc) - (above[1] + negatives[i] / 2) * per_negative) * per_positive;
            const double of_negative =
                ((above[0] + positives[i] / 2) * per_positive - job.auc) * per_negative;
            part[0] += of_positive * positive_squares[i] * of_positive;
            part[1] += of_negative * negative_squares[i] * of_negative;
            above = {above[0] + positives[i], above[1] + negatives[i]};
        }
        sums = {sums[0] + part[0], sums[1] + part[1]};
    }
    return sums;
}

template <>
void run<kIsa>(const RowSlopes& job) {
    parallel_for(ceil_div(job.steps, kStepsPerTask), [&](Index task) {
        const Index end = std::min(job.steps, (task + 1) * kStepsPerTask);
        for (Index step = task * kStepsPerTask; step < end; ++step) {
            const std::array slopes{job.of_negative[step], job.of_positive[step]};
            for (Index i = job.starts[step]; i < job.starts[step + 1]; ++i) {
                const Index row = job.order[i];
                job.slopes[row] = job.labels != nullptr ? slopes[static_cast<int>(job.labels[row])]
                                                        : job.outcomes[row] * slopes[1] +
                                                              (1 - job.outcomes[row]) * slopes[0];
            }
        }
    });
}

template <>
bool run<kIsa>(const UnitSums& job) {
    Column values;
    Column weights;
    weights.fill(1);
    for (Index begin = 0; begin < job.rows; begin += kTile) {
        const Index size = std::min(kTile, job.rows - begin);
        read_rows(job.values, begin, size, values.data());
        if (job.weights) read_rows(job.weights, begin, size, weights.data());
        for (Index i = 0; i < size; ++i) {
            const Index unit = job.units[begin + i];
            if (unit < 0 || unit >= job.unit_count) return false;
            job.sums[unit] += values[i] * weights[i];
        }
    }
    return true;
}

}  // namespace poprisk
