// Reading and checking binary labels and predictions.
#pragma once

#include "kernels/batch.hpp"
#include "simd/tile.hpp"

namespace poprisk::inline POPRISK_ISA {

struct Coding {
    double negative;
    double positive;
    bool soft;  // any outcome in [0, 1] is valid
};

// The negative label is the first other one among the rows present; NaN if there is none.
Coding coding_of(const Batch& batch, const View& labels, bool allow_soft);

// Labels as outcomes in [0, 1]. Absent rows may hold anything.
template <class T>
const T* outcomes(Tile<T>& tile, const T* labels, const Coding& coding,
                  Operand operand = Operand::truth);

template <class T>
struct BinaryPredictions {
    const T* values;      // two columns of logits or scores come as their difference
    const T* complement;  // the other column of probabilities, or null
};

template <class T>
BinaryPredictions<T> binary_predictions(Tile<T>& tile, const Batch& batch);

// How far from 1 a row of probabilities may sum: the rounding of its type, or of a few decimals.
double sum_tolerance(const View& probabilities, Index classes);

}  // namespace poprisk::inline POPRISK_ISA
