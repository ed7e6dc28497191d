#include <atomic>

#include "kernels/counting.hpp"
#include "simd/lanes.hpp"
#include "simd/tally.hpp"

namespace poprisk {
namespace {

// Of the rows that are present. The others are mostly no larger, and so need no second look.
template <class T>
Index largest_of(const Tile<T>& tile, const T* truth, const T* predicted, Index known) {
    Vec<T> lanes(0);
    tile.each([&](Index i) POPRISK_LAMBDA {
        lanes = at_least(lanes, at_least(load(truth + i), load(predicted + i)));
    });
    const auto largest = static_cast<Index>(max_of_lanes(lanes));
    if (largest <= known || tile.weights() == nullptr) return std::max(known, largest);
    for (Index i = 0; i < tile.size(); ++i) {
        if (tile.weights()[i] != 0)
            known = std::max(known, static_cast<Index>(std::max(truth[i], predicted[i])));
    }
    return known;
}

// An absent row may name any class, and adds its 0 to the last.
template <class T>
const std::int32_t* cells_of(Tile<T>& tile, const T* truth, const T* predicted, Index classes) {
    auto* cells = tile.template column<std::int32_t>();
    const auto width = static_cast<std::int32_t>(classes);
    const Index size = tile.size();
    for (Index i = 0; i < size; ++i) {
        cells[i] = std::min(static_cast<std::int32_t>(truth[i]), width - 1) * width +
                   std::min(static_cast<std::int32_t>(predicted[i]), width - 1);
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
            const auto* truth = tile.require_indices(Operand::truth, tile.truth(), job.limit);
            const auto* predicted = tile.require_indices(
                Operand::predictions, tile.read_labels(job.batch.values), job.limit);
            tile.add_weight();
            seen = largest_of(tile, truth, predicted, seen);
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
