#include "kernels/categorical.hpp"
#include "kernels/losses.hpp"
#include "kernels/sum_losses.hpp"

namespace poprisk {
namespace {

template <class T>
const T* matches(Tile<T>& tile, const Batch& batch) {
    const T* truth = tile.truth();
    const T* predicted = tile.read(batch.values);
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
    checked_peaks(tile, job.batch.kind, values);
    const T* ahead = tile.sum(
        [](Vec<T> value, Vec<T> own, Vec<T> label, Vec<T> k) {
            return keep((value > own) | ((value == own) & (k < label)), Vec<T>(1));
        },
        values, tile.pick(values, labels), labels, ClassNumber{});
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
