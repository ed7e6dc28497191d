#include "kernels/calibration.hpp"
#include "kernels/grouped_cells.hpp"
#include "simd/math.hpp"
#include "simd/tally.hpp"

namespace poprisk {
namespace {

template <class T>
const T* checked_stds(Tile<T>& tile, const GaussianCells& job) {
    const T* spread = tile.read(job.spread);
    const Vec<T> lowest(job.spread_kind == Spread::log_var ? -kInf<T> : 0);
    tile.require_all(
        Operand::spread, [=](Vec<T> value) { return (value > lowest) & (value < kInf<T>); },
        spread);
    if (job.spread_kind == Spread::std) return spread;
    if (job.spread_kind == Spread::var)
        return tile.derive([](Vec<T> var) { return square_root(var); }, spread);
    return tile.derive([](Vec<T> log_var) { return exp(log_var * T{0.5}); }, spread);
}

// The cell of the normal distribution function at z, counted from the nearer tail.
template <class T>
POPRISK_INLINE Vec<T> cell_of(Vec<T> z, T cells) {
    const Vec<T> tail = normal_density(z) * mills_ratio(magnitude(z));
    const Vec<T> inward = at_most(rounded(tail * cells - T{0.5}), Vec<T>(cells / 2 - 1));
    const Vec<T> from_end = keep(inward > T{0}, inward);
    return choose(z > T{0}, (cells - 1) - from_end, from_end);
}

template <class T>
void add_rows(Tile<T>& tile, Tally& tally, const GaussianCells& job) {
    const T* truth = tile.truth();
    const T* mean = tile.read(job.mean);
    const auto finite = [](Vec<T> value) { return is_finite(value); };
    tile.require_all(Operand::truth, finite, truth);
    tile.require_all(Operand::predictions, finite, mean);
    const T* stds = checked_stds(tile, job);
    const T* scores = tile.derive(
        [](Vec<T> y, Vec<T> centre, Vec<T> by) { return keep(y != centre, (y - centre) / by); },
        truth, mean, stds);
    const T* cells = tile.template derive<true>([count = static_cast<T>(job.cells)](Vec<T> z)
                                                    POPRISK_LAMBDA { return cell_of(z, count); },
                                                scores);
    const auto square = [](Vec<T> value) { return value * value; };
    tally.add(tile,
              as_codes(tile, in_groups(tile, cells, job.cells, job.outputs, job.output_count)),
              tile.derive(square, scores), tile.derive(square, stds));
}

}  // namespace

template <>
Totals run<kIsa>(const GaussianCells& job) {
    return tally_each_chunk(job.rows, job.table, job.cells * job.output_count,
                            GaussianCells::kWidth, [&](auto& tile, Tally& tally) {
                                while (tile.next()) add_rows(tile, tally, job);
                            });
}

}  // namespace poprisk
