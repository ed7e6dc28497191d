// The jobs that turn one array into another.
#pragma once

#include "kernels/batch.hpp"

namespace poprisk {

enum class Normalised : std::uint8_t { softmax, log_softmax, logsumexp };

struct Transform {
    using Result = Totals;
    Rows rows;
    View input;
    View output;
    double temperature = 1;
};

struct Softmax : Transform {
    Normalised result = Normalised::softmax;
};

struct Sigmoid : Transform {};

// Each row's first class of highest value and, on request, its probability.
struct TopLabel {
    using Result = Totals;
    Batch batch;
    View labels;
    View confidence;
};

// Two columns of binary predictions as one, checked.
struct PositiveColumn {
    using Result = Totals;
    Batch batch;
    View output;
};

// 1 where that column is at least the threshold, else 0.
struct Select : PositiveColumn {
    double threshold = 0;
};

// That column, of probabilities or logits, with its odds multiplied.
struct ShiftOdds : PositiveColumn {
    double ratio = 1;
};

}  // namespace poprisk
