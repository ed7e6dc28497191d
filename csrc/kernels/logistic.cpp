#include <vector>

#include "kernels/bernoulli.hpp"
#include "kernels/calibrators.hpp"
#include "simd/tile.hpp"

namespace poprisk {
namespace {

using Sums = LogisticLoss::Result;
using Doubles = Vec<double>;

template <int kTerms>
void add_tile(const LogisticLoss& job, Tile<double>& tile, Sums& sums) {
    std::array<const double*, kTerms> columns{};
    for (int j = 1; j < kTerms; ++j) columns[j] = tile.read(job.features[j - 1]);
    const double* positives = tile.read(job.positives);
    const double* negatives = tile.read(job.negatives);
    const auto coefficients = job.coefficients;
    const Index size = tile.size();

    Doubles loss(0);
    std::array<Doubles, kTerms> gradient;
    std::array<std::array<Doubles, kTerms>, kTerms> hessian;
    gradient.fill(loss);
    hessian.fill(gradient);
    tile.each<true>([&](Index i) POPRISK_LAMBDA {
        std::array<Doubles, kTerms> x;
        x[0] = Doubles(1);
        Mask<double> used = lane_numbers<double>() < static_cast<double>(size - i);
        for (int j = 1; j < kTerms; ++j) used = used & is_finite(load(columns[j] + i));
        Doubles z(coefficients[0]);
        for (int j = 1; j < kTerms; ++j) {
            x[j] = keep(used, load(columns[j] + i));
            z = mul_add(x[j], Doubles(coefficients[j]), z);
        }
        const Doubles on = keep(used, load(positives + i));
        const Doubles off = keep(used, load(negatives + i));
        const Doubles odds = Logit<double>::lesser_odds(z);
        const Logit<double> logit(z, odds);
        const Doubles residual = logit.residual(on, off);
        const Doubles curvature = (on + off) * odds / ((odds + 1.0) * (odds + 1.0));
        loss += logit.cross_entropy(on, off);
        for (int j = 0; j < kTerms; ++j) {
            gradient[j] = mul_add(residual, x[j], gradient[j]);
            for (int k = 0; k <= j; ++k)
                hessian[j][k] = mul_add(curvature * x[j], x[k], hessian[j][k]);
        }
    });
    sums.loss += sum_of_lanes(loss);
    for (int j = 0; j < kTerms; ++j) {
        sums.gradient[j] += sum_of_lanes(gradient[j]);
        for (int k = 0; k <= j; ++k) sums.hessian[j][k] += sum_of_lanes(hessian[j][k]);
    }
}

}  // namespace

template <>
Sums run<kIsa>(const LogisticLoss& job) {
    constexpr std::array kAddTile{add_tile<1>, add_tile<2>, add_tile<3>};
    const Index step = rows_per_chunk(job.rows);
    std::vector<Sums> parts(job.rows.count / step + 1);
    for_each_chunk_as<Tile<double>>(job.rows, [&](Tile<double>& tile) {
        Sums& part = parts[tile.begin() / step];
        while (tile.next()) kAddTile[job.terms - 1](job, tile, part);
    });
    Sums total;
    for (const Sums& part : parts) {
        total.loss += part.loss;
        for (int j = 0; j < job.terms; ++j) {
            total.gradient[j] += part.gradient[j];
            for (int k = 0; k < job.terms; ++k)
                total.hessian[j][k] += part.hessian[std::max(j, k)][std::min(j, k)];
        }
    }
    return total;
}

}  // namespace poprisk
