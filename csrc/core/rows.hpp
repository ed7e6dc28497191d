// What every pass over rows is given, and what it returns.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "core/view.hpp"

namespace poprisk {

constexpr double kUnset = std::numeric_limits<double>::quiet_NaN();

struct Rows {
    Index count = 0;
    Index classes = 1;         // values in a row; 1 for a pass element by element
    bool wide = false;         // compute in double
    bool class_major = false;  // the predictions lie class by class, in runs of many rows
    View truth;
    View weights;
    double ignore = kUnset;  // rows whose truth equals this are absent, like those of weight 0

    void note_layout(const View& predictions) {
        constexpr Index kLeastRun = 8;
        class_major = predictions.is_class_major() && predictions.run_length() >= kLeastRun;
    }
};

// The operands that can break a rule. Which rule it was, the caller reads off the row.
enum class Operand : std::uint8_t { truth, predictions, weights, spread };
constexpr int kOperands = 4;

struct Totals {
    static constexpr int kSums = 4;
    static constexpr Index kNoRow = std::numeric_limits<Index>::max();

    std::array<double, kSums> sums{};
    double weight = 0;
    bool fractional_truth = false;  // some binary outcome lay strictly between 0 and 1
    std::array<Index, kOperands> first_bad_row{kNoRow, kNoRow, kNoRow, kNoRow};

    [[nodiscard]] bool valid() const { return std::ranges::min(first_bad_row) == kNoRow; }

    void operator+=(const Totals& other) {
        for (int slot = 0; slot < kSums; ++slot) sums[slot] += other.sums[slot];
        weight += other.weight;
        fractional_truth |= other.fractional_truth;
        for (int operand = 0; operand < kOperands; ++operand) {
            first_bad_row[operand] = std::min(first_bad_row[operand], other.first_bad_row[operand]);
        }
    }
};

}  // namespace poprisk
