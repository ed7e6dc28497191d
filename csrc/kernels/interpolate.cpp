#include "kernels/calibrators.hpp"
#include "simd/tile.hpp"

namespace poprisk {
namespace {

constexpr Index kTogether = kLanes<double>;

// The last knot at or below each of a vector of values, or the first knot. Every search takes the
// same steps, so none of them branches and their loads overlap.
POPRISK_INLINE std::array<Index, kTogether> knots_below(const double* values, const double* knots,
                                                        Index count) {
    std::array<Index, kTogether> found{};
    for (Index left = count; left > 1; left -= left / 2) {
        const Index half = left / 2;
#pragma GCC unroll 8
        for (Index lane = 0; lane < kTogether; ++lane)
            found[lane] += half & -static_cast<Index>(values[lane] >= knots[found[lane] + half]);
    }
    return found;
}

// Shares of the way, unlike slopes, stay finite between knots that nearly coincide.
constexpr auto kBetween = [](Vec<double> x, Vec<double> left, Vec<double> right, Vec<double> low,
                             Vec<double> high) POPRISK_LAMBDA {
    const Vec<double> share = keep((x > left) & (right > left), (x - left) / (right - left));
    return at_most(mul_add(share, high - low, low), high);
};

}  // namespace

template <>
Totals run<kIsa>(const Interpolate& job) {
    return for_each_chunk_as<Tile<double>>(job.rows, [&](Tile<double>& tile) {
        const double* knots = job.knots;
        const double* heights = job.heights;
        const Index count = job.count;
        while (tile.next()) {
            const double* values = tile.read(job.input);
            double* left = tile.column();
            double* right = tile.column();
            double* low = tile.column();
            double* high = tile.column();
            tile.each<true>([=](Index i) POPRISK_LAMBDA {
                for (const Index knot : knots_below(values + i, knots, count)) {
                    const Index next = std::min(knot + 1, count - 1);
                    left[i] = knots[knot];
                    right[i] = knots[next];
                    low[i] = heights[knot];
                    high[i++] = heights[next];
                }
            });
            tile.write(job.output, tile.derive(kBetween, values, left, right, low, high));
        }
    });
}

}  // namespace poprisk
