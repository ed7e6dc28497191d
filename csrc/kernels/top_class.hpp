// The class that each row ranks highest, and how sure the row is of it.
#pragma once

#include "kernels/batch.hpp"
#include "simd/class_tile.hpp"

namespace poprisk::inline POPRISK_ISA {

// What the highest logit is turned into. Any other kind of prediction stays as it is.
enum class Confidence : std::uint8_t { unchanged, probability, log_odds };

template <class T>
struct TopClass {
    const T* labels;  // the first, where several tie
    const T* confidence;
};

// Checks the predictions on the way.
template <class T>
TopClass<T> top_class(ClassTile<T>& tile, const Batch& batch, Confidence wanted);

}  // namespace poprisk::inline POPRISK_ISA
