// The jobs behind standard errors: second moments, influences, and the Poisson bootstrap.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "core/view.hpp"

namespace poprisk {

// The sums of w * x for each column, then those of (w * x) * (w * x') for each pair, row by row.
struct Moments {
    using Result = void;
    Index rows = 0;
    std::span<const View> columns;
    View weights;
    double* moments = nullptr;  // (1 + columns) x columns, zeroed
};

// DeLong's variance by class: each step's squared weight times the square of the AUC's slope there.
struct PlacementSquares {
    using Result = std::array<double, 2>;
    Index steps = 0;
    std::array<View, 4> columns;  // positive and negative weight, then their squares
    double positives = 0;
    double negatives = 0;
    double auc = 0;
};

// Gives each row the slope of its step and outcome.
struct RowSlopes {
    using Result = void;
    Index steps = 0;
    const Index* order = nullptr;
    const Index* starts = nullptr;
    const double* of_positive = nullptr;
    const double* of_negative = nullptr;
    const bool* labels = nullptr;  // or else the outcomes
    const double* outcomes = nullptr;
    double* slopes = nullptr;
};

// The sum of weight times value in each unit.
struct UnitSums {
    using Result = bool;  // whether every unit was in range
    Index rows = 0;
    View values;
    View weights;
    const std::int32_t* units = nullptr;
    Index unit_count = 0;
    double* sums = nullptr;  // zeroed
};

// A resample counts each unit (a row or a cluster) a Poisson(1) number of times. That number is a
// function of the seed, the resample and the unit alone, so no resample is ever stored.
struct Resamples {
    static constexpr Index kBlock = 32;  // resamples that are drawn together

    std::uint64_t seed = 0;
    Index first_block = 0;
    Index blocks = 0;
    double* results = nullptr;  // each job gives some rows of blocks * kBlock values, zeroed
};

// The counts themselves, for statistics that have no kernel.
struct ResampledCounts {
    using Result = void;
    Resamples resamples;
    Index units = 0;
    std::uint8_t* counts = nullptr;  // in place of the results: blocks * kBlock x units
};

// One row of results per column: its sum.
struct ResampledSums {
    using Result = void;
    Resamples resamples;
    Index units = 0;
    Index columns = 0;
    const double* values = nullptr;  // columns x units
};

enum class Area : std::uint8_t { roc, partial_roc, precision };

// One row of results: an area. The rows come by descending score.
struct ResampledArea {
    using Result = void;
    Resamples resamples;
    Area area = Area::roc;
    double max_fpr = 1;
    Index rows = 0;
    const std::int32_t* units = nullptr;
    const double* positives = nullptr;
    const double* negatives = nullptr;
    const bool* ends_step = nullptr;
};

}  // namespace poprisk
