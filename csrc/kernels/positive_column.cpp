// Functions of one checked binary prediction per row.
#include <cmath>

#include "kernels/binary_inputs.hpp"
#include "kernels/transforms.hpp"

namespace poprisk {
namespace {

// formula_for(T{}) gives a function of vectors.
template <class FormulaFor>
Totals map_column(const PositiveColumn& job, FormulaFor formula_for) {
    return for_each_chunk(job.batch.rows, [&]<class T>(Tile<T>& tile) {
        const auto formula = formula_for(T{});
        while (tile.next()) {
            const T* values = binary_predictions(tile, job.batch).values;
            T* output = tile.output(job.output);
            tile.template each<true>(
                [=](Index i) POPRISK_LAMBDA { store(output + i, formula(load(values + i))); });
            tile.write(job.output, output);
        }
    });
}

}  // namespace

template <>
Totals run<kIsa>(const PositiveColumn& job) {
    return map_column(job, []<class T>(T) { return [](Vec<T> value) { return value; }; });
}

template <>
Totals run<kIsa>(const Select& job) {
    return map_column(job, [&]<class T>(T) {
        return [cut = static_cast<T>(job.threshold)](Vec<T> value) {
            return keep(value >= cut, Vec<T>(1));
        };
    });
}

template <>
Totals run<kIsa>(const ShiftOdds& job) {
    if (job.batch.kind == Kind::logits) {
        return map_column(job, [shift = std::log(job.ratio)]<class T>(T) {
            // In two parts, which keeps the digits of a logit that the shift nearly cancels.
            const auto high = static_cast<T>(shift);
            return [high, low = static_cast<T>(shift - high)](Vec<T> z) { return z + high + low; };
        });
    }
    return map_column(job, [&]<class T>(T) {
        return [ratio = static_cast<T>(job.ratio)](Vec<T> p) {
            return p * ratio / (p * ratio + (T{1} - p));
        };
    });
}

}  // namespace poprisk
