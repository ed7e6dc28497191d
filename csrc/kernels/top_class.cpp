#include "kernels/top_class.hpp"

#include "kernels/categorical.hpp"

namespace poprisk::inline POPRISK_ISA {

template <class T>
TopClass<T> top_class(ClassTile<T>& tile, const Batch& batch, Confidence wanted) {
    const Panel<T> values = tile.panel(batch.values);
    const bool as_given = batch.kind != Kind::logits || wanted == Confidence::unchanged;
    const T* peak = as_given ? checked_peaks(tile, batch.kind, values) : peaks(tile, values);
    const T* labels = top_labels(tile, values, peak);
    if (as_given) return {labels, peak};
    const T* rest = rests_of(tile, values, peak);
    if (wanted == Confidence::log_odds)
        return {labels, tile.derive([](Vec<T> r) { return T{0} - log(r); }, rest)};
    return {labels, tile.derive([](Vec<T> r) { return T{1} / (r + T{1}); }, rest)};
}

template TopClass<float> top_class(ClassTile<float>&, const Batch&, Confidence);
template TopClass<double> top_class(ClassTile<double>&, const Batch&, Confidence);

}  // namespace poprisk::inline POPRISK_ISA
