#include "kernels/categorical.hpp"
#include "kernels/transforms.hpp"

namespace poprisk {
namespace {

template <class T>
void normalise(ClassTile<T>& tile, const Softmax& job) {
    const Panel<T> logits = tile.panel(job.input);
    const T* peak = peaks(tile, logits);
    const auto cooling = static_cast<T>(1 / job.temperature);
    // Subtracting first keeps a large common offset from rounding the gaps away.
    const auto gap = [=](Vec<T> z, Vec<T> top) POPRISK_LAMBDA { return (z - top) * cooling; };

    if (job.result == Normalised::softmax) {
        const Panel<T> output = tile.output_panel(job.output);
        const T* total = tile.template map<true>(
            output,
            [=](Vec<T> z, Vec<T> top) POPRISK_LAMBDA {
                const Vec<T> term = exp_lifted(gap(z, top));
                return std::array{term, term};
            },
            logits, peak);
        const T* scale = tile.derive([](Vec<T> sum) { return T{1} / sum; }, total);
        tile.map(output, [](Vec<T> term, Vec<T> factor) { return term * factor; }, output, scale);
        return tile.write_panel(output);
    }

    const bool whole_rows = job.result == Normalised::log_softmax;
    const Panel<T> output = whole_rows ? tile.output_panel(job.output) : Panel<T>{};
    // Measured from 0, a row with an infinite peak gives NaN only if it holds one.
    const T* origin =
        whole_rows ? peak : tile.derive([](Vec<T> top) { return keep(is_finite(top), top); }, peak);
    const auto [total, below] = tile.template sum<true>(
        [=](Vec<T> z, Vec<T> top)
            POPRISK_LAMBDA { return exp_terms(at_most(gap(z, top), Vec<T>(0))); },
        logits, origin);
    const T* log_total =
        tile.derive([](Vec<T> rest) { return log1p(rest); }, rests(tile, total, below));
    if (whole_rows) {
        tile.map(
            output, [=](Vec<T> z, Vec<T> top, Vec<T> shift) { return gap(z, top) - shift; }, logits,
            peak, log_total);
        return tile.write_panel(output);
    }
    const auto logsumexp = [=](Vec<T> top, Vec<T> shift, Vec<T> sum) {
        return mul_add(top, Vec<T>(cooling), choose(is_finite(top), shift, sum * T{0}));
    };
    tile.write(job.output, tile.derive(logsumexp, peak, log_total, total));
}

}  // namespace

template <>
Totals run<kIsa>(const Softmax& job) {
    return for_each_chunk<ClassTile>(job.rows, [&](auto& tile) {
        for (tile.plan_for(job.input); tile.next();) normalise(tile, job);
    });
}

}  // namespace poprisk
