#include "kernels/categorical.hpp"
#include "kernels/losses.hpp"
#include "kernels/sum_losses.hpp"

namespace poprisk {
namespace {

template <class T>
const T* matches(Tile<T>& tile, const Batch& batch) {
    const T* truth = tile.truth();
    const T* predicted = tile.read_labels(batch.values);
    const auto is_label = [](Vec<T> label) POPRISK_LAMBDA {
        // From 2^53 up, distinct integers could have been rounded together.
        return (magnitude(label) < T{0x1p53}) & (rounded(label) == label);
    };
    tile.require_all(Operand::truth, is_label, truth);
    tile.require_all(Operand::predictions, is_label, predicted);
    return tile.template derive<true>(
        [](Vec<T> y, Vec<T> label) { return keep(y == label, Vec<T>(1)); }, truth, predicted);
}

template <class T>
const T* hits(ClassTile<T>& tile, const Accuracy& job) {
    const T* labels = read_targets(tile, job.batch).labels;
    const Panel<T> values = tile.panel(job.batch.values);
    const T* own = tile.pick(values, labels);
    const T* ahead = tile.template sum<true>(
        [](Vec<T> value, Vec<T> rival, Vec<T> label, Vec<T> k) POPRISK_LAMBDA {
            const Mask<T> wins = (value > rival) | ((value == rival) & (k < label));
            return nan_where(~(value < kInf<T>), keep(wins, Vec<T>(1)));
        },
        values, own, labels, ClassNumber{});
    // That pass vouches for logits and scores, unless it met NaN or +inf, or a row may be all
    // masked.
    const auto is_plain = [](Vec<T> rank, Vec<T> rival) {
        return is_number(rank) & is_finite(rival);
    };
    if (job.batch.kind == Kind::probs) {
        require_distribution(tile, Operand::predictions, values, false);
    } else if (!tile.holds_throughout(is_plain, ahead, own)) {
        checked_peaks(tile, job.batch.kind, values);
    }
    const auto top_k = static_cast<T>(job.top_k);
    return tile.derive([=](Vec<T> rank) { return keep(rank < top_k, Vec<T>(1)); }, ahead);
}

}  // namespace

template <>
Totals run<kIsa>(const Accuracy& job) {
    if (job.batch.multiclass)
        return sum_losses<ClassTile>(job, [&](auto& tile) { return hits(tile, job); });
    return sum_losses(job, [&](auto& tile) { return matches(tile, job.batch); });
}

}  // namespace poprisk
