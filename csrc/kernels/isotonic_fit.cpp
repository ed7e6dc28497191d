// Pooling adjacent violators. They may be pooled in any order, so a few passes without branches
// do most of it, in parallel, and leave little for the usual stack and its mispredictions.
#include <span>

#include "kernels/calibration.hpp"
#include "simd/tile.hpp"

namespace poprisk {
namespace {

constexpr int kPasses = 4;

// Pools each run of blocks whose rates never fall, in place, and returns how many are left.
Index pool_runs(std::span<Pooled> blocks) {
    Pooled run = blocks.front();
    double last_rate = run.rate;
    Index done = 0;
    for (const Pooled next : blocks.subspan(1)) {
        const Index falls = next.rate < last_rate ? 1 : 0;
        const auto carried = static_cast<double>(1 - falls);
        blocks[done] = run;
        done += falls;
        run.start += (next.start - run.start) & -falls;
        run.positives = run.positives * carried + next.positives;
        run.negatives = run.negatives * carried + next.negatives;
        last_rate = next.rate;
    }
    blocks[done++] = run;
    for (Pooled& block : blocks.first(done))
        block.rate = block.positives / (block.positives + block.negatives);
    return done;
}

void push(std::vector<Pooled>& stack, Pooled block) {
    for (; !stack.empty() && stack.back().rate <= block.rate; stack.pop_back()) {
        block.start = stack.back().start;
        block.positives += stack.back().positives;
        block.negatives += stack.back().negatives;
        block.rate = block.positives / (block.positives + block.negatives);
    }
    stack.push_back(block);
}

void pool_tile(Tile<double>& tile, const IsotonicFit& job, std::vector<Pooled>& stack) {
    const double* positives = tile.read(job.positives);
    const double* negatives = tile.read(job.negatives);
    const double* rates = tile.derive(
        [](Vec<double> on, Vec<double> off) { return on / (on + off); }, positives, negatives);
    std::array<Pooled, kTileRows> storage;
    std::span<Pooled> blocks = std::span(storage).first(tile.size());
    for (Index i = 0; i < tile.size(); ++i)
        blocks[i] = {tile.begin() + i, positives[i], negatives[i], rates[i]};
    for (int pass = 0; pass < kPasses; ++pass) blocks = blocks.first(pool_runs(blocks));
    for (const Pooled& block : blocks) push(stack, block);
}

}  // namespace

template <>
std::vector<Pooled> run<kIsa>(const IsotonicFit& job) {
    const Index step = rows_per_chunk(job.rows);
    std::vector<std::vector<Pooled>> parts(job.rows.count / step + 1);
    sum_chunks(job.rows, step, [&](Index begin, Index end) {
        std::vector<Pooled> part;
        for (Tile<double> tile(job.rows, begin, end); tile.next();) pool_tile(tile, job, part);
        parts[begin / step] = std::move(part);
        return Totals{};
    });
    std::vector<Pooled> fit;
    for (const auto& part : parts) {
        for (const Pooled& block : part) push(fit, block);
    }
    return fit;
}

}  // namespace poprisk
