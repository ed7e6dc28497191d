#include "kernels/binary_logits.hpp"
#include "kernels/categorical.hpp"
#include "kernels/losses.hpp"
#include "kernels/sum_losses.hpp"

namespace poprisk {
namespace {

template <class T>
POPRISK_INLINE Vec<T> square(Vec<T> x) {
    return x * x;
}

template <class T>
const T* binary_scores(Tile<T>& tile, const Batch& batch, const Coding& coding) {
    const T* truth = outcomes(tile, tile.truth(), coding);
    const T* values = binary_predictions(tile, batch).values;
    if (batch.kind == Kind::probs) {
        return tile.template derive<true>([](Vec<T> p, Vec<T> y) { return square(p - y); }, values,
                                          truth);
    }
    T* scores = tile.column();
    tile.each([=, logit_at = logits_at(tile, values)](Index i) POPRISK_LAMBDA {
        const Vec<T> y = load(truth + i);
        store(scores + i, square(logit_at(i).residual(y, T{1} - y)));
    });
    return scores;
}

template <class T>
const T* from_probabilities(ClassTile<T>& tile, const Targets<T>& targets,
                            const Panel<T>& probabilities) {
    require_distribution(tile, Operand::predictions, probabilities);
    if (targets.labels == nullptr) {
        return tile.sum([](Vec<T> p, Vec<T> t) { return square(p - t); }, probabilities,
                        targets.shares);
    }
    return tile.sum(
        [](Vec<T> p, Vec<T> label, Vec<T> k) { return square(p - keep(k == label, Vec<T>(1))); },
        probabilities, targets.labels, ClassNumber{});
}

template <class T>
const T* from_logits(ClassTile<T>& tile, const Targets<T>& targets, const Panel<T>& logits) {
    const T* peak = peaks(tile, logits);
    if (targets.labels == nullptr) {
        const T* scale = tile.derive([](Vec<T> rest) { return T{1} / (rest + T{1}); },
                                     rests_of(tile, logits, peak));
        return tile.sum([](Vec<T> z, Vec<T> top, Vec<T> by, Vec<T> t)
                            POPRISK_LAMBDA { return square(exp_nonpositive(z - top) * by - t); },
                        logits, peak, scale, targets.shares);
    }
    // The label misses by the sum of the other classes, so only those are needed.
    const auto [others, squares] = tile.template sum<true>(
        [](Vec<T> z, Vec<T> top, Vec<T> label, Vec<T> k) POPRISK_LAMBDA {
            const Vec<T> term = keep(k != label, exp_lifted(z - top));
            return std::array{term, square(term)};
        },
        logits, peak, targets.labels, ClassNumber{});
    const T* total =
        tile.derive([](Vec<T> z, Vec<T> top, Vec<T> sum) { return exp_lifted(z - top) + sum; },
                    tile.pick(logits, targets.labels), peak, others);
    require_logits(tile, peak, total);
    return tile.derive([](Vec<T> sum, Vec<T> squared,
                          Vec<T> all) { return (square(sum) + squared) / square(all); },
                       others, squares, total);
}

}  // namespace

template <>
Totals run<kIsa>(const Brier& job) {
    const Batch& batch = job.batch;
    if (!batch.multiclass) {
        const Coding coding = coding_of(batch, batch.rows.truth, true);
        return sum_losses(job, [&](auto& tile) { return binary_scores(tile, batch, coding); });
    }
    return sum_losses<ClassTile>(job, [&](auto& tile) {
        const auto targets = read_targets(tile, batch);
        const auto values = tile.panel(batch.values);
        return batch.kind == Kind::probs ? from_probabilities(tile, targets, values)
                                         : from_logits(tile, targets, values);
    });
}

}  // namespace poprisk
