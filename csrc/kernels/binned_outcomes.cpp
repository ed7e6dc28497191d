#include <mutex>

#include "kernels/bernoulli.hpp"
#include "kernels/binary_inputs.hpp"
#include "kernels/calibration.hpp"
#include "kernels/categorical.hpp"
#include "kernels/grouped_cells.hpp"
#include "kernels/top_class.hpp"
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
Forecasts<T> top_forecasts(ClassTile<T>& tile, const Batch& batch, Confidence wanted) {
    const Targets<T> targets = read_targets(tile, batch);
    const auto [top, confidence] = top_class(tile, batch, wanted);
    if (targets.labels == nullptr) return {confidence, tile.pick(targets.shares, top)};
    const auto is_hit = [](Vec<T> label, Vec<T> y) { return keep(label == y, Vec<T>(1)); };
    return {confidence, tile.derive(is_hit, top, targets.labels)};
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

// Widens each bin's lowest and highest probability, which lie side by side, to hold a tile's.
template <class T>
void widen(const Tile<T>& tile, const std::int32_t* codes, const T* probabilities, double* ranges) {
    const double* weights = tile.weights();
    for (Index i = 0; i < tile.size(); ++i) {
        if (weights != nullptr && weights[i] == 0) continue;
        double* range = ranges + 2 * Index{codes[i]};
        range[0] = std::min<double>(range[0], probabilities[i]);
        range[1] = std::max<double>(range[1], probabilities[i]);
    }
}

template <class T>
void add_forecasts(Tile<T>& tile, Tally& tally, const BinnedOutcomes& job, Forecasts<T> forecasts,
                   double* ranges = nullptr) {
    const auto [p, y] = forecasts;
    const auto stretched = [span = static_cast<T>(job.span)](Vec<T> value) { return value / span; };
    T* bins = uniform_bins(tile, job.span == 1 ? p : tile.derive(stretched, p), job.bins);
    if (job.edges != nullptr) follow_edges(p, job.edges, tile.size(), bins);
    const std::int32_t* codes =
        as_codes(tile, in_groups<T>(tile, bins, job.bins, job.groups, job.group_count));
    if (ranges != nullptr) widen(tile, codes, p, ranges);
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
                    add_forecasts(tile, tally, job,
                                  top_forecasts(tile, batch, Confidence::probability));
            });
    }
    const Coding coding = coding_of(batch, batch.rows.truth, true);
    const auto empty_ranges = [&] {
        std::vector<double> ranges(job.ranges == nullptr ? 0 : 2 * codes);
        for (Index code = 0; 2 * code < std::ssize(ranges); ++code) ranges[2 * code] = 1;
        return ranges;
    };
    std::ranges::copy(empty_ranges(), job.ranges);
    std::mutex merging;
    return tally_each_chunk(
        batch.rows, job.table, codes, job.width(), [&](auto& tile, Tally& tally) {
            std::vector<double> own = empty_ranges();
            while (tile.next()) {
                add_forecasts(tile, tally, job, binary_forecasts(tile, batch, coding),
                              own.empty() ? nullptr : own.data());
            }
            const std::scoped_lock lock(merging);
            for (Index at = 0; at < std::ssize(own); at += 2) {
                job.ranges[at] = std::min(job.ranges[at], own[at]);
                job.ranges[at + 1] = std::max(job.ranges[at + 1], own[at + 1]);
            }
        });
}

template <>
Totals run<kIsa>(const TopOutcomes& job) {
    const Confidence wanted = job.as_logits ? Confidence::log_odds : Confidence::probability;
    return for_each_chunk<ClassTile>(job.batch.rows, [&]<class T>(ClassTile<T>& tile) {
        for (tile.plan_for(job.batch.values); tile.next();) {
            const auto [confidence, observed] = top_forecasts(tile, job.batch, wanted);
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
