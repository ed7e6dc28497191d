#include "kernels/categorical.hpp"

#include "kernels/binary_inputs.hpp"

namespace poprisk::inline POPRISK_ISA {

template <class T>
const T* peaks(ClassTile<T>& tile, const Panel<T>& values) {
    return tile.max([](Vec<T> value) { return value; }, values);
}

template <class T>
const T* require_distribution(ClassTile<T>& tile, Operand operand, const Panel<T>& probabilities,
                              bool costliest) {
    const auto checked = [](Vec<T> p) POPRISK_LAMBDA {
        return nan_where(at_most(magnitude(p), Vec<T>(1)) != p, p);
    };
    const T* total = costliest ? tile.template sum<true>(checked, probabilities)
                               : tile.sum(checked, probabilities);
    const auto tolerance = static_cast<T>(sum_tolerance(*probabilities.view, tile.classes()));
    tile.require_all(
        operand, [=](Vec<T> sum) { return magnitude(sum - T{1}) <= tolerance; }, total);
    return total;
}

template <class T>
void require_logits(ClassTile<T>& tile, const T* peak, const T* sum) {
    tile.require_all(
        Operand::predictions,
        [](Vec<T> top, Vec<T> total) { return is_finite(top) & is_number(total); }, peak, sum);
}

template <class T>
const T* checked_peaks(ClassTile<T>& tile, Kind kind, const Panel<T>& values) {
    const T* peak = peaks(tile, values);
    if (kind == Kind::probs) {
        require_distribution(tile, Operand::predictions, values);
        return peak;
    }
    const T* nans =
        tile.template sum<true>([](Vec<T> z) { return keep(~is_number(z), z); }, values);
    require_logits(tile, kind == Kind::logits ? peak : nans, nans);
    return peak;
}

template <class T>
Targets<T> read_targets(ClassTile<T>& tile, const Batch& batch) {
    if (!batch.distribution)
        return {tile.require_indices(Operand::truth, tile.truth(), tile.classes()), {}};
    const Panel<T> shares = tile.panel(batch.rows.truth);
    return {nullptr, shares, require_distribution(tile, Operand::truth, shares, false)};
}

template <class T>
const T* rests(ClassTile<T>& tile, const T* total, const T* below) {
    return tile.derive(
        [](Vec<T> all, Vec<T> lower) {
            const Vec<T> ties = rounded((all - lower) * (1 / kLift<T>));
            return mul_add(lower, Vec<T>(1 / kLift<T>), ties - T{1});
        },
        total, below);
}

template <class T>
const T* rests_of(ClassTile<T>& tile, const Panel<T>& logits, const T* peak,
                  const Panel<T>* exponentials) {
    const auto terms = [](Vec<T> z, Vec<T> top) POPRISK_LAMBDA { return exp_terms(z - top); };
    const auto kept_terms = [=](Vec<T> z, Vec<T> top) POPRISK_LAMBDA {
        const auto [term, below] = terms(z, top);
        return std::array{term, term, below};
    };
    const auto [total, below] =
        exponentials == nullptr ? tile.template sum<true>(terms, logits, peak)
                                : tile.template map<true>(*exponentials, kept_terms, logits, peak);
    require_logits(tile, peak, total);
    return rests(tile, total, below);
}

template <class T>
const T* entropies_of(ClassTile<T>& tile, const Panel<T>& probabilities) {
    return tile.template sum<true>([](Vec<T> p) POPRISK_LAMBDA { return weigh(p, T{0} - log(p)); },
                                   probabilities);
}

template <class T>
const T* top_labels(ClassTile<T>& tile, const Panel<T>& values, const T* peak) {
    const Vec<T> last(static_cast<T>(tile.classes() - 1));
    const T* from_end =
        tile.max([=](Vec<T> value, Vec<T> top, Vec<T> k) { return keep(value == top, last - k); },
                 values, peak, ClassNumber{});
    return tile.derive([=](Vec<T> distance) { return last - distance; }, from_end);
}

#define POPRISK_INSTANTIATE(T)                                                             \
    template const T* peaks(ClassTile<T>&, const Panel<T>&);                               \
    template const T* require_distribution(ClassTile<T>&, Operand, const Panel<T>&, bool); \
    template void require_logits(ClassTile<T>&, const T*, const T*);                       \
    template const T* checked_peaks(ClassTile<T>&, Kind, const Panel<T>&);                 \
    template Targets<T> read_targets(ClassTile<T>&, const Batch&);                         \
    template const T* rests(ClassTile<T>&, const T*, const T*);                            \
    template const T* rests_of(ClassTile<T>&, const Panel<T>&, const T*, const Panel<T>*); \
    template const T* entropies_of(ClassTile<T>&, const Panel<T>&);                        \
    template const T* top_labels(ClassTile<T>&, const Panel<T>&, const T*);
POPRISK_INSTANTIATE(float)
POPRISK_INSTANTIATE(double)

}  // namespace poprisk::inline POPRISK_ISA
