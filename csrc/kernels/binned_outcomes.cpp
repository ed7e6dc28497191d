#include "kernels/bernoulli.hpp"
#include "kernels/binary_inputs.hpp"
#include "kernels/calibration.hpp"
#include "kernels/categorical.hpp"
#include "kernels/grouped_cells.hpp"
#include "simd/tally.hpp"

namespace poprisk {
namespace {

template <class T>
struct Forecasts {
    const T* predicted;
    const T* observed;
};

template <class T>
Forecasts<T> binary_forecasts(Tile<T>& tile, const Batch& batch, const Coding& coding) {
    const T* observed = outcomes(tile, tile.truth(), coding);
    const T* values = binary_predictions(tile, batch).values;
    if (batch.kind == Kind::probs) return {values, observed};
    return {tile.derive([](Vec<T> z) POPRISK_LAMBDA { return Logit<T>(z).probability(); }, values),
            observed};
}

template <class T>
Forecasts<T> top_forecasts(ClassTile<T>& tile, const Batch& batch, bool as_logits = false) {
    const Targets<T> targets = read_targets(tile, batch);
    const Panel<T> values = tile.panel(batch.values);
    const bool given = batch.kind == Kind::probs;
    const T* peak = given ? checked_peaks(tile, batch.kind, values) : peaks(tile, values);
    const T* top = top_labels(tile, values, peak);
    const auto is_hit = [](Vec<T> label, Vec<T> y) { return keep(label == y, Vec<T>(1)); };
    const T* observed = targets.labels == nullptr ? tile.pick(targets.shares, top)
                                                  : tile.derive(is_hit, top, targets.labels);
    if (given) return {peak, observed};
    const T* rest = rests_of(tile, values, peak);
    if (as_logits) return {tile.derive([](Vec<T> r) { return T{0} - log(r); }, rest), observed};
    return {tile.derive([](Vec<T> r) { return T{1} / (r + T{1}); }, rest), observed};
}

// A probability lies on one side or the other of its nearest edge. Anything else gets bin 0.
template <class T>
T* uniform_bins(Tile<T>& tile, const T* probabilities, Index bins) {
    const Vec<T> count(static_cast<T>(bins));
    return tile.template derive<true>(
        [=](Vec<T> p) POPRISK_LAMBDA {
            const Vec<T> nearest = rounded(p * count);
            const Vec<T> bin = nearest - keep(p <= nearest / count, Vec<T>(1));
            return keep((p > T{0}) & (p <= T{1}), bin);
        },
        probabilities);
}

// Rounding an edge to half precision can raise it onto the probability just above it, never past.
template <class T>
void follow_edges(const T* probabilities, const double* edges, Index size, T* bins) {
    for (Index i = 0; i < size; ++i) {
        auto bin = static_cast<Index>(bins[i]);
        while (bin > 0 && probabilities[i] <= edges[bin]) --bin;
        bins[i] = static_cast<T>(bin);
    }
}

template <class T>
void add_forecasts(Tile<T>& tile, Tally& tally, const BinnedOutcomes& job, Forecasts<T> forecasts) {
    const auto [p, y] = forecasts;
    T* bins = uniform_bins(tile, p, job.bins);
    if (job.edges != nullptr) follow_edges(p, job.edges, tile.size(), bins);
    const std::int32_t* codes =
        as_codes(tile, in_groups<T>(tile, bins, job.bins, job.groups, job.group_count));
    if (!job.detail) return tally.add(tile, codes, tile.derive(std::minus<>{}, p, y));
    const T* fractions = tile.derive([](Vec<T> outcome) { return outcome * (T{1} - outcome); }, y);
    if (tile.weights() != nullptr) return tally.add(tile, codes, p, y, tile.weights(), fractions);
    tally.add(tile, codes, p, y, tile.constant(1), fractions);
}

}  // namespace

template <>
Totals run<kIsa>(const BinnedOutcomes& job) {
    const Batch& batch = job.batch;
    const Index codes = job.bins * job.group_count;
    if (batch.multiclass) {
        return tally_each_chunk<ClassTile>(
            batch.rows, job.table, codes, job.width(), [&](auto& tile, Tally& tally) {
                for (tile.plan_for(batch.values); tile.next();)
                    add_forecasts(tile, tally, job, top_forecasts(tile, batch));
            });
    }
    const Coding coding = coding_of(batch, batch.rows.truth, true);
    return tally_each_chunk(
        batch.rows, job.table, codes, job.width(), [&](auto& tile, Tally& tally) {
            while (tile.next())
                add_forecasts(tile, tally, job, binary_forecasts(tile, batch, coding));
        });
}

template <>
Totals run<kIsa>(const TopOutcomes& job) {
    return for_each_chunk<ClassTile>(job.batch.rows, [&]<class T>(ClassTile<T>& tile) {
        for (tile.plan_for(job.batch.values); tile.next();) {
            const auto [confidence, observed] = top_forecasts(tile, job.batch, job.as_logits);
            const double* weights = tile.weights();
            T* marked = tile.column();
            for (Index i = 0; i < tile.size(); ++i) {
                const bool present = weights == nullptr || weights[i] != 0;
                marked[i] = present ? observed[i] : T{TopOutcomes::kAbsent};
            }
            tile.write(job.confidence, confidence);
            tile.write(job.outcomes, marked);
        }
    });
}

}  // namespace poprisk
