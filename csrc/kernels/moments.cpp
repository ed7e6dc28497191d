#include <vector>

#include "core/memory.hpp"
#include "core/pool.hpp"
#include "kernels/resampling.hpp"
#include "simd/transfer.hpp"

namespace poprisk {
namespace {

constexpr Index kRows = 256;
constexpr Index kChains = 4;  // independent sums, to hide the latency of an addition
constexpr Index kStep = kChains * kLanes<double>;
constexpr Index kLeastChunkRows = 64 * kRows;
constexpr Index kMostChunks = 16;

POPRISK_INLINE double dot(const double* left, const double* right, Index size) {
    std::array<Vec<double>, kChains> sums;
    sums.fill(Vec<double>(0));
    for (Index i = 0; i < size; i += kStep) {
        for (Index chain = 0; chain < kChains; ++chain) {
            const Index at = i + chain * kLanes<double>;
            sums[chain] = mul_add(load(left + at), load(right + at), sums[chain]);
        }
    }
    return sum_of_lanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

// Fills the lower triangle of the products.
void add_rows(const Moments& job, Index begin, Index end, double* moments) {
    const Index width = std::ssize(job.columns);
    Scratch scratch;
    auto* ones = scratch.take<double>((width + 2) * kRows);
    double* weights = ones + kRows;
    double* tile = weights + kRows;
    std::fill_n(ones, kRows, 1.0);
    for (Index row = begin; row < end; row += kRows) {
        const Index size = std::min(kRows, end - row);
        const Index padded = round_up(size, kStep);
        if (job.weights) read_rows(job.weights, row, size, weights);
        for (Index j = 0; j < width; ++j) {
            double* column = tile + j * kRows;
            read_rows(job.columns[j], row, size, column);
            if (job.weights) {
                for (Index i = 0; i < size; ++i) column[i] *= weights[i];
            }
            std::fill(column + size, column + padded, 0.0);
            moments[j] += dot(column, ones, padded);
            for (Index k = 0; k <= j; ++k) {
                moments[(1 + j) * width + k] += dot(column, tile + k * kRows, padded);
            }
        }
    }
}

}  // namespace

template <>
void run<kIsa>(const Moments& job) {
    const Index width = std::ssize(job.columns);
    const Index size = (1 + width) * width;
    const Index span = std::max(kLeastChunkRows, round_up(ceil_div(job.rows, kMostChunks), kRows));
    const Index chunks = ceil_div(job.rows, span);
    std::vector<double> parts(chunks * size);
    parallel_for(chunks, [&](Index chunk) {
        add_rows(job, chunk * span, std::min(job.rows, (chunk + 1) * span), &parts[chunk * size]);
    });
    for (Index chunk = 0; chunk < chunks; ++chunk) {
        for (Index i = 0; i < size; ++i) job.moments[i] += parts[chunk * size + i];
    }
    double* products = job.moments + width;
    for (Index j = 0; j < width; ++j) {
        for (Index k = 0; k < j; ++k) products[k * width + j] = products[j * width + k];
    }
}

}  // namespace poprisk
