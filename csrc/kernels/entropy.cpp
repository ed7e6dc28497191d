#include "kernels/bernoulli.hpp"
#include "kernels/binary_inputs.hpp"
#include "kernels/categorical.hpp"
#include "kernels/losses.hpp"
#include "kernels/sum_losses.hpp"

namespace poprisk {
namespace {

template <class T>
const T* binary_entropies(Tile<T>& tile, const Batch& batch) {
    const BinaryPredictions<T> predictions = binary_predictions(tile, batch);
    if (batch.kind == Kind::logits) {
        return tile.template derive<true>(
            [](Vec<T> z) POPRISK_LAMBDA { return Logit<T>::entropy(z); }, predictions.values);
    }
    T* entropies = tile.column();
    tile.template each<true>([=](Index i) POPRISK_LAMBDA {
        store(entropies + i,
              Probability<T>(predictions.values, predictions.complement, i).entropy());
    });
    return entropies;
}

template <class T>
const T* entropies(ClassTile<T>& tile, const Batch& batch) {
    const Panel<T> values = tile.panel(batch.values);
    if (batch.kind == Kind::probs) {
        require_distribution(tile, Operand::predictions, values, false);
        return entropies_of(tile, values);
    }
    const T* peak = peaks(tile, values);
    const auto [total, below, moment] = tile.template sum<true>(
        [](Vec<T> z, Vec<T> top) POPRISK_LAMBDA {
            const auto [term, lower] = exp_terms(z - top);
            return std::array{term, lower, weigh(term, z - top)};
        },
        values, peak);
    require_logits(tile, peak, total);
    return tile.derive(
        [](Vec<T> rest, Vec<T> gaps, Vec<T> sum) { return log1p(rest) - gaps / sum; },
        rests(tile, total, below), moment, total);
}

}  // namespace

template <>
Totals run<kIsa>(const Entropy& job) {
    if (job.batch.multiclass)
        return sum_losses<ClassTile>(job, [&](auto& tile) { return entropies(tile, job.batch); });
    return sum_losses(job, [&](auto& tile) { return binary_entropies(tile, job.batch); });
}

}  // namespace poprisk
