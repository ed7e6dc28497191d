// The passes that multiclass kernels share.
#pragma once

#include "kernels/batch.hpp"
#include "simd/class_tile.hpp"
#include "simd/math.hpp"

namespace poprisk::inline POPRISK_ISA {

template <class T>
const T* peaks(ClassTile<T>& tile, const Panel<T>& values);

// Returns the rows' sums. `costliest` is false where a later pass will fetch the next tile.
template <class T>
const T* require_distribution(ClassTile<T>& tile, Operand operand, const Panel<T>& probabilities,
                              bool costliest = true);

// Blames a row of logits that is all -inf or holds +inf, or whose `sum` over classes is NaN.
template <class T>
void require_logits(ClassTile<T>& tile, const T* peak, const T* sum);

// Checks predictions of any kind, for kernels that take no exponential of them. Returns the peaks.
template <class T>
const T* checked_peaks(ClassTile<T>& tile, Kind kind, const Panel<T>& values);

// A label for each row, or a distribution.
template <class T>
struct Targets {
    const T* labels = nullptr;
    Panel<T> shares;
    const T* sums = nullptr;  // of the shares: 1, but for rounding
};

template <class T>
Targets<T> read_targets(ClassTile<T>& tile, const Batch& batch);

// The lifted exponential of a gap below the peak, and the same with ties of the peak left out.
template <class T>
POPRISK_INLINE std::array<Vec<T>, 2> exp_terms(Vec<T> gap) {
    const Vec<T> term = exp_lifted(gap);
    return {term, keep(gap < T{0}, term)};
}

// From the sums of those two: the sum of exp(gap) less the peak's own 1, however tiny that is.
template <class T>
const T* rests(ClassTile<T>& tile, const T* total, const T* below);

// The rests of a panel of logits. Their lifted exponentials go to `exponentials`, if given.
template <class T>
const T* rests_of(ClassTile<T>& tile, const Panel<T>& logits, const T* peak,
                  const Panel<T>* exponentials = nullptr);

template <class T>
const T* entropies_of(ClassTile<T>& tile, const Panel<T>& probabilities);

// The first class at each row's peak.
template <class T>
const T* top_labels(ClassTile<T>& tile, const Panel<T>& values, const T* peak);

}  // namespace poprisk::inline POPRISK_ISA
