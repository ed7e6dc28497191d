#include "kernels/linear_fit.hpp"

#include <vector>

#include "kernels/bernoulli.hpp"
#include "simd/tile.hpp"

namespace poprisk {
namespace {

using Lanes = Vec<double>;
constexpr Index kStep = kLanes<double>;
constexpr Index kBlockValues = 2048;  // stays in L1 between the logits and the gradient

void add_chunk(const LogisticGradient& job, Tile<double>& tile, double* gradient) {
    const Index columns = job.rows.classes;
    const Index capacity =
        std::clamp<Index>(kBlockValues / columns / kMaxLanes * kMaxLanes, kMaxLanes, kTileRows);
    tile.set_capacity(capacity);
    const Index room = columns * capacity + (columns + 1) * kStep;
    const auto memory = allocate<double>(room);
    double* block = memory.get();
    double* sums = block + columns * capacity;
    std::fill_n(block, room, 0);
    const double* centre = job.centre;
    const double* coef = job.parameters;
    // Whichever way x is laid out, one fetch per vector of the block covers the next block.
    const bool by_column = is_class_major(job.x);
    const Index ahead_by_row = job.x.row_stride();
    const Index ahead_by_column = by_column ? job.x.class_stride : kStep * job.x.class_stride;

    while (tile.next()) {
        read_block(job.x, tile.begin(), tile.size(), columns, Block<double>{block, capacity, true});
        const char* ahead = job.x.run_at(tile.begin()).data + capacity * ahead_by_row;
        const double* truth = tile.truth();
        const double* weights = tile.scaled_weights(1);
        double* losses = tile.column();
        double* residuals = tile.column();
        const auto size = static_cast<double>(tile.size());
        tile.each([=](Index i) POPRISK_LAMBDA {
            Lanes z(coef[columns]);
            for (Index j = 0; j < columns; ++j) {
                __builtin_prefetch(ahead + i * ahead_by_row + j * ahead_by_column);
                const Lanes value = load(block + j * capacity + i) - centre[j];
                store(block + j * capacity + i, value);
                z = mul_add(value, Lanes(coef[j]), z);
            }
            const Logit<double> logit(z);
            const Lanes on = load(truth + i);
            const auto present = lane_numbers<double>() + static_cast<double>(i) < size;
            store(losses + i, logit.cross_entropy(on, 1.0 - on));
            store(residuals + i, keep(present, logit.residual(on, 1.0 - on) * load(weights + i)));
        });
        tile.add(0, losses);
        for (Index j = 0; j <= columns; ++j) {
            Lanes sum(0);
            tile.each([&](Index i) POPRISK_LAMBDA {
                const Lanes value = j < columns ? load(block + j * capacity + i) : Lanes(1);
                sum = mul_add(value, load(residuals + i), sum);
            });
            store(sums + j * kStep, load(sums + j * kStep) + sum);
        }
    }
    for (Index j = 0; j <= columns; ++j) gradient[j] = sum_of_lanes(load(sums + j * kStep));
}

}  // namespace

template <>
Totals run<kIsa>(const LogisticGradient& job) {
    const Index width = job.rows.classes + 1;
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
