#include "kernels/linear_fit.hpp"

#include <vector>

#include "kernels/bernoulli.hpp"
#include "simd/tile.hpp"

namespace poprisk {
namespace {

using Lanes = Vec<double>;
constexpr Index kStep = kLanes<double>;
constexpr Index kBlockValues = 2048;  // stays in L1 between the logits and the gradient

// Adds to sums[k] the products of `factors` with each of `count` columns, lane by lane.
void add_products(const Tile<double>& tile, const double* factors, const double* block, Index pitch,
                  Index count, double* sums) {
    const auto add = [&]<Index kColumns>(Index first) POPRISK_LAMBDA {
        std::array<Lanes, kColumns> totals;
        for (Index k = 0; k < kColumns; ++k) totals[k] = load(sums + (first + k) * kStep);
        tile.each([&](Index i) POPRISK_LAMBDA {
            for (Index k = 0; k < kColumns; ++k)
                totals[k] =
                    mul_add(load(block + (first + k) * pitch + i), load(factors + i), totals[k]);
        });
        for (Index k = 0; k < kColumns; ++k) store(sums + (first + k) * kStep, totals[k]);
    };
    Index k = 0;
    for (; k + 8 <= count; k += 8) add.template operator()<8>(k);
    for (; k + 2 <= count; k += 2) add.template operator()<2>(k);
    if (k < count) add.template operator()<1>(k);
}

Index result_size(const LogisticGradient& job) {
    const Index width = job.rows.classes + 1;
    return job.with_hessian ? width * (1 + width) : width;
}

void add_chunk(const LogisticGradient& job, Tile<double>& tile, double* results) {
    const Index columns = job.rows.classes;
    const Index capacity =
        std::clamp<Index>(kBlockValues / columns / kMaxLanes * kMaxLanes,
                          job.with_hessian ? 5 * kMaxLanes : kMaxLanes, kTileRows);
    tile.set_capacity(capacity);
    const Index width = columns + 1;  // the last column is the intercept's
    const Index room = width * capacity + result_size(job) * kStep;
    const auto memory = allocate<double>(room);
    double* block = memory.get();
    double* sums = block + width * capacity;
    std::fill_n(block, room, 0);
    std::fill_n(block + columns * capacity, capacity, 1);
    const double* centre = job.centre;
    const double* coef = job.parameters;
    // Whichever way x is laid out, one fetch per vector of the block covers the next block.
    const bool by_column = job.x.is_class_major();
    const Index ahead_by_row = job.x.row_stride();
    const Index ahead_by_column = by_column ? job.x.class_stride : kStep * job.x.class_stride;

    while (tile.next()) {
        read_block(job.x, tile.begin(), tile.size(), columns, Block<double>{block, capacity, true});
        const char* ahead = job.x.run_at(tile.begin()).data + capacity * ahead_by_row;
        const double* truth = tile.truth();
        const double* weights = tile.scaled_weights(1);
        double* losses = tile.column();
        double* residuals = tile.column();
        double* logits = tile.column();
        const auto present = [size = static_cast<double>(tile.size())](Index i) POPRISK_LAMBDA {
            return lane_numbers<double>() + static_cast<double>(i) < size;
        };
        tile.each([=](Index i) POPRISK_LAMBDA {
            Lanes z(coef[columns]);
            for (Index j = 0; j < columns; ++j) {
                __builtin_prefetch(ahead + i * ahead_by_row + j * ahead_by_column);
                const Lanes value = load(block + j * capacity + i) - centre[j];
                store(block + j * capacity + i, value);
                z = mul_add(value, Lanes(coef[j]), z);
            }
            store(logits + i, z);
        });
        const double* odds = tile.derive(
            [](Lanes z) POPRISK_LAMBDA { return Logit<double>::lesser_odds(z); }, logits);
        tile.each([=](Index i) POPRISK_LAMBDA {
            const Logit<double> logit(load(logits + i), load(odds + i));
            const Lanes on = load(truth + i);
            store(losses + i, logit.cross_entropy(on, 1.0 - on));
            store(residuals + i,
                  keep(present(i), logit.residual(on, 1.0 - on) * load(weights + i)));
        });
        tile.add(0, losses);
        tile.write(job.logits, logits);
        add_products(tile, residuals, block, capacity, width, sums);
        if (!job.with_hessian) continue;
        double* curvature = tile.column();
        double* scaled = tile.column();
        tile.each([=](Index i) POPRISK_LAMBDA {
            const Lanes rarer = load(odds + i) / (load(odds + i) + 1.0);
            store(curvature + i, keep(present(i), rarer * (1.0 - rarer) * load(weights + i)));
        });
        for (Index j = 0; j < width; ++j) {
            tile.each([=](Index i) POPRISK_LAMBDA {
                store(scaled + i, load(block + j * capacity + i) * load(curvature + i));
            });
            add_products(tile, scaled, block, capacity, j + 1, sums + (1 + j) * width * kStep);
        }
    }
    for (Index j = 0; j < result_size(job); ++j) results[j] = sum_of_lanes(load(sums + j * kStep));
}

}  // namespace

template <>
Totals run<kIsa>(const LogisticGradient& job) {
    const Index width = result_size(job);
    const Index step = rows_per_chunk(job.rows);
    std::vector<double> parts(ceil_div(job.rows.count, step) * width);
    const Totals totals = sum_chunks(job.rows, step, [&](Index begin, Index end) {
        Tile<double> tile(job.rows, begin, end);
        add_chunk(job, tile, &parts[begin / step * width]);
        return tile.totals();
    });
    for (Index at = 0; at < std::ssize(parts); ++at) job.gradient[at % width] += parts[at];
    return totals;
}

}  // namespace poprisk
