// Binary predictions of either kind as logits.
#pragma once

#include "kernels/bernoulli.hpp"
#include "kernels/binary_inputs.hpp"

namespace poprisk::inline POPRISK_ISA {

// Checked. Probabilities of 0 and 1 become infinite.
template <class T>
const T* binary_logits(Tile<T>& tile, const Batch& batch) {
    const BinaryPredictions<T> given = binary_predictions(tile, batch);
    if (batch.kind != Kind::probs) return given.values;
    T* logits = tile.column();
    tile.each([=](Index i) POPRISK_LAMBDA {
        const Probability<T> p(given.values, given.complement, i);
        store(logits + i, log(p.of(Mask<T>(false))) - log(p.of(Mask<T>(true))));
    });
    return logits;
}

// Gives a function from a position to the logits there.
template <class T>
auto logits_at(Tile<T>& tile, const T* logits) {
    const T* odds = tile.template derive<true>(
        [](Vec<T> z) POPRISK_LAMBDA { return Logit<T>::lesser_odds(z); }, logits);
    return [=](Index i) POPRISK_LAMBDA { return Logit<T>(load(logits + i), load(odds + i)); };
}

}  // namespace poprisk::inline POPRISK_ISA
