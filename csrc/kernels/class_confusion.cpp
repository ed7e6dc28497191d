#include <atomic>

#include "kernels/counting.hpp"
#include "simd/lanes.hpp"
#include "simd/tally.hpp"

namespace poprisk {
namespace {

// The labels, checked, with 0 in rows that are absent.
template <class T>
const T* present_labels(Tile<T>& tile, Operand operand, const T* labels, Index limit) {
    const T* indices = tile.require_indices(operand, labels, limit);
    const double* weights = tile.weights();
    if (weights == nullptr) return indices;
    T* present = tile.column();
    const Index padded = round_up(tile.size(), kLanes<T>);
    for (Index i = 0; i < padded; ++i) present[i] = indices[i] * static_cast<T>(weights[i] != 0);
    return present;
}

template <class T>
Index largest_of(const Tile<T>& tile, const T* truth, const T* predicted) {
    Vec<T> largest(0);
    tile.template each<true>([&](Index i) POPRISK_LAMBDA {
        largest = at_least(largest, at_least(load(truth + i), load(predicted + i)));
    });
    return static_cast<Index>(max_of_lanes(largest));
}

template <class T>
const std::int32_t* cells_of(Tile<T>& tile, const T* truth, const T* predicted, Index classes) {
    auto* cells = tile.template column<std::int32_t>();
    const auto width = static_cast<std::int32_t>(classes);
    const Index size = tile.size();
    for (Index i = 0; i < size; ++i) {
        cells[i] =
            static_cast<std::int32_t>(truth[i]) * width + static_cast<std::int32_t>(predicted[i]);
    }
    return cells;
}

}  // namespace

template <>
ClassConfusion::Result run<kIsa>(const ClassConfusion& job) {
    std::atomic<Index> largest{0};
    const auto count = [&](auto& tile, Tally& tally) {
        Index seen = 0;
        while (tile.next()) {
            const auto* truth = present_labels(tile, Operand::truth, tile.truth(), job.limit);
            const auto* predicted = present_labels(tile, Operand::predictions,
                                                   tile.read_labels(job.batch.values), job.limit);
            seen = std::max(seen, largest_of(tile, truth, predicted));
            if (seen < job.classes) tally.add(tile, cells_of(tile, truth, predicted, job.classes));
        }
        Index known = largest;
        while (known < seen && !largest.compare_exchange_weak(known, seen)) {
        }
    };
    const Totals totals =
        tally_each_chunk(job.batch.rows, job.matrix, job.classes * job.classes, 1, count);
    return {totals, largest};
}

}  // namespace poprisk
