// Pooling adjacent violators. They may be pooled in any order, so a few passes without branches
// do most of it, in parallel, and leave little for the usual stack and its mispredictions.
#include <numeric>

#include "kernels/calibration.hpp"
#include "simd/lanes.hpp"
#include "simd/tile.hpp"

namespace poprisk {
namespace {

constexpr int kPasses = 4;

using Lanes = Vec<double>;
constexpr Index kStep = kLanes<double>;

// A tile's blocks as columns, with room for a last vector.
struct Blocks {
    template <class Value>
    using Column = std::array<Value, kTileRows + kMaxLanes>;

    Index size = 0;
    alignas(kCacheLine) Column<std::int64_t> lasts;  // the last step of each
    alignas(kCacheLine) Column<double> positives;
    alignas(kCacheLine) Column<double> negatives;
};

// Pools each run of blocks whose rates never fall, in place.
void pool_runs(Blocks& blocks) {
    const Index size = blocks.size;
    double* positives = blocks.positives.data();
    double* negatives = blocks.negatives.data();
    store(positives + size, Lanes(1));
    store(negatives + size, Lanes(1));
    alignas(kCacheLine) Blocks::Column<double> rates;
    for (Index i = 0; i < size; i += kStep) {
        const Lanes on = load(positives + i);
        store(&rates[i], on / (on + load(negatives + i)));
    }
    rates[round_up(size, kStep)] = 0;
    alignas(kCacheLine) Blocks::Column<double> goes_on;  // 1 where the next block joins, else 0
    for (Index i = 0; i < size; i += kStep)
        store(&goes_on[i], keep(~(load(&rates[i + 1]) < load(&rates[i])), Lanes(1)));
    goes_on[size - 1] = 0;

    double positive = 0;
    double negative = 0;
    for (Index i = 0; i < size; ++i) {
        positive = (positives[i] += positive) * goes_on[i];
        negative = (negatives[i] += negative) * goes_on[i];
    }

    Index kept = 0;
    for (Index i = 0; i < size; i += kStep) {
        const unsigned ends = lanes_of(load(&goes_on[i]) == 0.0) & first_lanes<double>(size - i);
        for (double* sums : {positives, negatives})
            store(sums + kept, from_bits<double>(selected_first(bits_of(load(sums + i)), ends)));
        append_selected(blocks.lasts.data(), kept, load(&blocks.lasts[i]), ends);
    }
    blocks.size = kept;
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
    Blocks blocks;
    blocks.size = tile.size();
    std::copy_n(tile.read(job.positives), blocks.size, blocks.positives.data());
    std::copy_n(tile.read(job.negatives), blocks.size, blocks.negatives.data());
    std::iota(blocks.lasts.begin(), blocks.lasts.begin() + round_up(blocks.size, kStep),
              tile.begin());
    for (int pass = 0; pass < kPasses; ++pass) pool_runs(blocks);
    for (Index i = 0, start = tile.begin(); i < blocks.size; start = blocks.lasts[i++] + 1) {
        const double positives = blocks.positives[i];
        const double negatives = blocks.negatives[i];
        push(stack, {start, positives, negatives, positives / (positives + negatives)});
    }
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
