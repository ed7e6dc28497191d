#include "kernels/binary_logits.hpp"
#include "kernels/calibrators.hpp"
#include "kernels/categorical.hpp"

namespace poprisk {
namespace {

template <class T>
using RowTerms = std::array<Vec<T>, Totals::kSums>;  // in the order of Shortfalls::Slot

template <class T, class Formula, class... Columns>
POPRISK_INLINE void add_terms(Tile<T>& tile, Formula formula, const Columns*... columns) {
    std::array<T*, Totals::kSums> terms;
    for (T*& column : terms) column = tile.column();
    tile.each([=](Index i) POPRISK_LAMBDA {
        const RowTerms<T> values = formula(load(columns + i)...);
        for (int slot = 0; slot < Totals::kSums; ++slot) store(terms[slot] + i, values[slot]);
    });
    for (int slot = 0; slot < Totals::kSums; ++slot) tile.add(slot, terms[slot]);
    tile.add_weight();
}

template <class T>
void add_binary(Tile<T>& tile, const Shortfalls& job, const Coding& coding) {
    const auto sharpness = static_cast<T>(job.inverse_temperature);
    const auto terms = [=](Vec<T> z, Vec<T> y) POPRISK_LAMBDA {
        const Vec<T> gap = magnitude(z);
        const Vec<T> odds = exp_nonpositive(gap * -sharpness);
        const Vec<T> likely = T{1} / (odds + T{1});
        const Vec<T> expected = weigh(odds * likely, gap);
        const Vec<T> missed = choose(z < T{0}, y, T{1} - y);
        return RowTerms<T>{expected, weigh(expected, likely * gap),
                           keep(is_finite(z), missed * gap), keep(~is_finite(z), missed)};
    };
    const T* logits = binary_logits(tile, job.batch);
    add_terms(tile, terms, logits, outcomes(tile, tile.truth(), coding));
}

// as_logit turns a prediction into its logit.
template <class T, class AsLogit>
void add_multiclass(ClassTile<T>& tile, const Shortfalls& job, AsLogit as_logit) {
    const auto sharpness = static_cast<T>(job.inverse_temperature);
    const Panel<T> values = tile.panel(job.batch.values);
    const bool logits = job.batch.kind == Kind::logits;
    const T* peak = tile.derive(
        as_logit, logits ? peaks(tile, values) : checked_peaks(tile, Kind::probs, values));
    const auto [total, first, second] = tile.template sum<true>(
        [=](Vec<T> value, Vec<T> top) POPRISK_LAMBDA {
            // A finite stand-in for a masked class's gap keeps 0 times it at 0.
            const Vec<T> gap =
                at_most(top - as_logit(value), Vec<T>(std::numeric_limits<T>::max()));
            const Vec<T> term = exp_nonpositive(gap * -sharpness);
            return std::array{term, term * gap, term * gap * gap};
        },
        values, peak);
    if (logits) require_logits(tile, peak, total);

    // The truth's shortfall, and its share of the unmasked and of the masked classes.
    const auto of_truth = [=](Vec<T> share, Vec<T> value, Vec<T> top) POPRISK_LAMBDA {
        const Vec<T> gap = top - as_logit(value);
        const Mask<T> open = is_finite(gap);
        return std::array{keep(open, share * gap), keep(open, share), keep(~open, share)};
    };
    const auto terms = [](Vec<T> sum, Vec<T> gaps, Vec<T> squares,
                          std::array<Vec<T>, 3> truth) POPRISK_LAMBDA {
        const Vec<T> mean = gaps / sum;
        return RowTerms<T>{truth[1] * mean, truth[1] * (squares / sum - mean * mean), truth[0],
                           truth[2]};
    };
    const Targets<T> targets = read_targets(tile, job.batch);
    if (targets.labels != nullptr) {
        add_terms(
            tile,
            [=](Vec<T> sum, Vec<T> gaps, Vec<T> squares, Vec<T> value, Vec<T> top) {
                return terms(sum, gaps, squares, of_truth(Vec<T>(1), value, top));
            },
            total, first, second, tile.pick(values, targets.labels), peak);
        return;
    }
    const auto [observed, open, masked] = tile.sum(of_truth, targets.shares, values, peak);
    add_terms(
        tile,
        [=](Vec<T> sum, Vec<T> gaps, Vec<T> squares, auto... truth) {
            return terms(sum, gaps, squares, {truth...});
        },
        total, first, second, observed, open, masked);
}

}  // namespace

template <>
Totals run<kIsa>(const Shortfalls& job) {
    const Batch& batch = job.batch;
    if (!batch.multiclass) {
        const Coding coding = coding_of(batch, batch.rows.truth, true);
        return for_each_chunk(batch.rows, [&](auto& tile) {
            while (tile.next()) add_binary(tile, job, coding);
        });
    }
    return for_each_chunk<ClassTile>(batch.rows, [&]<class T>(ClassTile<T>& tile) {
        for (tile.plan_for(batch.values); tile.next();) {
            if (batch.kind == Kind::logits) {
                add_multiclass(tile, job, [](Vec<T> z) POPRISK_LAMBDA { return z; });
            } else {
                add_multiclass(tile, job, [](Vec<T> p) POPRISK_LAMBDA { return log(p); });
            }
        }
    });
}

}  // namespace poprisk
