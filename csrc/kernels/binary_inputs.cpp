#include "kernels/binary_inputs.hpp"

#include <cmath>

namespace poprisk::inline POPRISK_ISA {
namespace {

template <class T>
double first_other_label(const Rows& rows, const View& labels, T positive) {
    Tile<T> tile(rows, 0, rows.count);
    for (tile.set_capacity(kLanes<T>); tile.next(); tile.set_capacity(kTileRows)) {
        const T* values = tile.read_labels(labels);
        for (Index i = 0; i < tile.size(); ++i) {
            const bool present = tile.weights() == nullptr || tile.weights()[i] != 0;
            if (present && values[i] != positive) return values[i];
        }
    }
    return kUnset;
}

bool is_unsigned(Dtype dtype) {
    return dtype == Dtype::u8 || dtype == Dtype::u16 || dtype == Dtype::u32 || dtype == Dtype::u64;
}

}  // namespace

Coding coding_of(const Batch& batch, const View& labels, bool allow_soft) {
    const bool named = !std::isnan(batch.positive);
    if (!named && is_unsigned(labels.dtype)) return {0, 1, allow_soft};
    const double positive = named ? batch.positive : 1;
    const double other = with_precision(batch.rows.wide, [&]<class T>(T) {
        return first_other_label(batch.rows, labels, static_cast<T>(positive));
    });
    if (allow_soft && positive == 1 && other >= 0 && other < 1) return {0, 1, true};
    return {named || other == -1 ? other : 0, positive, false};
}

template <class T>
const T* outcomes(Tile<T>& tile, const T* labels, const Coding& coding, Operand operand) {
    const Vec<T> negative(static_cast<T>(coding.negative));
    const Vec<T> positive(static_cast<T>(coding.positive));
    const auto is_label = [=](Vec<T> y)
                              POPRISK_LAMBDA { return (y == negative) | (y == positive); };
    Mask<T> clean(true);
    tile.each([&](Index i) POPRISK_LAMBDA { clean = clean & is_label(load(labels + i)); });
    if (!all_lanes(clean) && coding.soft) {
        Mask<T> fractional(false);
        tile.each([&](Index i) POPRISK_LAMBDA {
            const Vec<T> y = load(labels + i);
            tile.require(operand, i, is_probability(y));
            fractional = fractional | ((y > T{0}) & (y < T{1}));
        });
        if (lanes_of(fractional) != 0) tile.direct_totals().fractional_truth = true;
        return labels;
    }
    if (!all_lanes(clean)) {
        tile.require_all(operand, is_label, labels);
    } else if (coding.negative == 0 && coding.positive == 1) {
        return labels;
    }
    return tile.derive([=](Vec<T> y) { return keep(y == positive, Vec<T>(1)); }, labels);
}

double sum_tolerance(const View& probabilities, Index classes) {
    constexpr double kFourDecimals = 5e-4;  // of ten classes
    constexpr double kSixDecimals = 5e-7;   // of each class
    const double of_type = probabilities.dtype == Dtype::bf16  ? 0x1p-7
                           : probabilities.dtype == Dtype::f16 ? 0x1p-10
                                                               : 0;
    return kFourDecimals + of_type + std::min(kSixDecimals * static_cast<double>(classes), 1e-2);
}

template <class T>
BinaryPredictions<T> binary_predictions(Tile<T>& tile, const Batch& batch) {
    const T* values = tile.read(batch.values);
    const T* other = batch.complement ? tile.read(batch.complement) : nullptr;
    if (batch.kind != Kind::probs) {
        if (other != nullptr) values = tile.derive(std::minus<>{}, values, other);
        tile.require_all(Operand::predictions, [](Vec<T> z) { return is_number(z); }, values);
        return {values, nullptr};
    }
    if (other == nullptr) {
        tile.require_all(Operand::predictions, [](Vec<T> p) { return is_probability(p); }, values);
        return {values, nullptr};
    }
    const auto tolerance = static_cast<T>(sum_tolerance(batch.values, 2));
    tile.require_all(
        Operand::predictions,
        [=](Vec<T> p, Vec<T> q) {
            return is_probability(p) & is_probability(q) & (magnitude(p + q - T{1}) <= tolerance);
        },
        values, other);
    return {values, other};
}

template const float* outcomes(Tile<float>&, const float*, const Coding&, Operand);
template const double* outcomes(Tile<double>&, const double*, const Coding&, Operand);
template BinaryPredictions<float> binary_predictions(Tile<float>&, const Batch&);
template BinaryPredictions<double> binary_predictions(Tile<double>&, const Batch&);

}  // namespace poprisk::inline POPRISK_ISA
