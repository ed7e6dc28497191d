#include <cmath>

#include "kernels/binary_inputs.hpp"
#include "kernels/counting.hpp"

namespace poprisk {
namespace {

// Without weights, lanes are counted straight from the masks.
template <class T>
void count_cells(Tile<T>& tile, const T* truth, const T* values, T threshold, Totals& counts) {
    const Index size = tile.size();
    Index positives = 0;
    Index selected = 0;
    Index hits = 0;
    tile.template each<true>([&](Index i) POPRISK_LAMBDA {
        const unsigned rows = first_lanes<T>(size - i);
        const unsigned positive = lanes_of(load(truth + i) != T{0}) & rows;
        const unsigned chosen = lanes_of(load(values + i) >= threshold) & rows;
        positives += std::popcount(positive);
        selected += std::popcount(chosen);
        hits += std::popcount(positive & chosen);
    });
    const std::array cells{size - positives - selected + hits, selected - hits, positives - hits,
                           hits};
    for (int cell = 0; cell < 4; ++cell) counts.sums[cell] += static_cast<double>(cells[cell]);
}

template <class T>
void weigh_cells(Tile<T>& tile, const T* truth, const T* values, T threshold) {
    using Wide = Vec<double>;
    std::array<Wide, 4> cells;
    cells.fill(Wide(0));
    const auto add = [&, cut = Wide(threshold)](Index i, Wide weight) POPRISK_LAMBDA {
        const Mask<double> chosen = load_wide(values + i) >= cut;
        const Wide positive = keep(load_wide(truth + i) != 0.0, weight);
        const std::array by_truth{weight - positive, positive};
        for (std::size_t y = 0; y < 2; ++y) {
            cells[2 * y] += keep(~chosen, by_truth[y]);
            cells[2 * y + 1] += keep(chosen, by_truth[y]);
        }
    };
    const double* weights = tile.weights();
    const Index size = tile.size();
    tile.template each<true>([&](Index first) POPRISK_LAMBDA {
        for (Index i = first; i < first + kLanes<T>; i += kLanes<double>) {
            Wide weight = load(weights + i);
            if (i + kLanes<double> > size) [[unlikely]]
                weight = keep(lane_numbers<double>() < static_cast<double>(size - i), weight);
            add(i, weight);
        }
    });
    for (int cell = 0; cell < 4; ++cell)
        tile.direct_totals().sums[cell] += sum_of_lanes(cells[cell]);
}

}  // namespace

template <>
Totals run<kIsa>(const BinaryConfusion& job) {
    const Batch& batch = job.batch;
    const bool hard = batch.kind == Kind::predicted;
    const Coding truth_coding = coding_of(batch, batch.rows.truth, false);
    // A named positive label has one negative, which either side may be the first to show.
    const bool shared = !std::isnan(batch.positive) && !std::isnan(truth_coding.negative);
    const Coding predicted_coding =
        hard && !shared ? coding_of(batch, batch.values, false) : truth_coding;
    return for_each_chunk(batch.rows, [&]<class T>(Tile<T>& tile) {
        const T threshold = hard ? T{1} : static_cast<T>(job.threshold);
        // Labels of many classes are tried here first, so a bad tile ends the chunk.
        while (tile.direct_totals().valid() && tile.next()) {
            const T* truth = outcomes(tile, tile.truth(), truth_coding);
            const T* values = hard ? outcomes(tile, tile.read_labels(batch.values),
                                              predicted_coding, Operand::predictions)
                                   : binary_predictions(tile, batch).values;
            tile.add_weight();
            if (tile.weights() == nullptr) {
                count_cells(tile, truth, values, threshold, tile.direct_totals());
            } else {
                weigh_cells(tile, truth, values, threshold);
            }
            if (!job.correct) continue;
            const auto is_correct = [=](Vec<T> y, Vec<T> value) {
                return choose(value >= threshold, y, T{1} - y);
            };
            tile.write_weighted(job.correct, tile.derive(is_correct, truth, values));
        }
    });
}

}  // namespace poprisk
