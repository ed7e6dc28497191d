#include "simd/tile.hpp"

#include <cmath>

namespace poprisk::inline POPRISK_ISA {
namespace {

// Rounds to odd, and never to 0, so that a double which is no whole number does not become a label.
void narrow_labels(const double* __restrict given, Index count, float* __restrict labels) {
    constexpr std::uint64_t kLost = (std::uint64_t{1} << 29) - 1;
    constexpr double kLeast = std::numeric_limits<float>::min();
    for (Index i = 0; i < count; ++i) {
        const auto bits = std::bit_cast<std::uint64_t>(given[i]);
        const double odd = std::bit_cast<double>((bits | ((bits & kLost) + kLost)) & ~kLost);
        const double least = given[i] != 0 ? kLeast : 0;
        labels[i] = static_cast<float>(std::copysign(std::max(std::abs(odd), least), odd));
    }
}

}  // namespace

template <class T>
Tile<T>::Tile(const Rows& rows, Index begin, Index end)
    : rows_(rows),
      columns_(scratch_.take<char>(kColumns * kColumnBytes)),
      begin_(begin),
      end_(end) {}

template <class T>
bool Tile<T>::next() {
    begin_ += size_;
    size_ = std::min(capacity_, end_ - begin_);
    if (size_ == 0) return false;
    scratch_.rewind(1);
    columns_used_ = 0;
    streams_.fill({columns_, 0});
    streams_used_ = 0;
    if (written_ != nullptr) expect(*written_);
    truth_ = nullptr;
    weights_ = nullptr;
    if (rows_.weights || !std::isnan(rows_.ignore)) read_weights();
    return true;
}

template <class T>
void Tile<T>::read_weights() {
    const double* given = rows_.weights ? read_as<double>(rows_.weights) : nullptr;
    weights_ = given;
    if (!std::isnan(rows_.ignore)) {
        const T* labels = truth();
        const double ignore = static_cast<T>(rows_.ignore);
        auto* kept = column<double>();
        for (Index i = 0; i < round_up(size_, kLanes<T>); i += kLanes<double>) {
            const Vec<double> weight = given == nullptr ? Vec<double>(1) : load(given + i);
            store(kept + i, keep(load_wide(labels + i) != ignore, weight));
        }
        weights_ = kept;
    }
    if (given == nullptr) return;
    const auto valid_at = [weights = weights_](Index i) POPRISK_LAMBDA {
        return (load(weights + i) >= 0.0) & (load(weights + i) < kInf<double>);
    };
    Mask<double> clean(true);
#pragma GCC unroll 4
    for (Index i = 0; i < size_; i += kLanes<double>) clean = clean & valid_at(i);
    for (Index i = 0; !all_lanes(clean) && i < size_; i += kLanes<double>) {
        if (!all_lanes(valid_at(i)))
            return blame(Operand::weights, i + std::countr_one(lanes_of(valid_at(i))));
    }
}

template <class T>
void Tile<T>::expect(const View& view) {
    if (streams_used_ == streams_.size() || view.is_constant()) return;
    const Index ahead = begin_ + 2 * capacity_;
    if (ahead < rows_.count)
        streams_[streams_used_++] = {view.run_at(ahead).data, view.row_stride()};
}

template <class T>
template <class Value>
const Value* Tile<T>::read_as(const View& view) {
    expect(view);
    const Index padded = round_up(size_, kLanes<T>);
    if (padded == size_) {
        if (const Value* values = in_place<Value>(view, begin_, size_)) return values;
    }
    auto* values = column<Value>();
    read_rows(view, begin_, size_, values);
    std::fill(values + size_, values + padded, Value{values[size_ - 1]});
    return values;
}

template <class T>
const T* Tile<T>::read(const View& view) {
    return read_as<T>(view);
}

template <class T>
const T* Tile<T>::read_labels(const View& view) {
    if constexpr (std::is_same_v<T, float>) {
        if (view.dtype == Dtype::f64) {
            float* labels = column();
            narrow_labels(read_as<double>(view), round_up(size_, kLanes<T>), labels);
            return labels;
        }
    }
    return read(view);
}

template <class T>
const T* Tile<T>::truth() {
    if (truth_ == nullptr) truth_ = read_labels(rows_.truth);
    return truth_;
}

template <class T>
const T* Tile<T>::constant(T value) {
    return derive([=] { return value; });
}

template <class T>
T* Tile<T>::output(const View& view) {
    T* values = view && size_ % kLanes<T> == 0 ? in_place<T>(view, begin_, size_) : nullptr;
    if (values == nullptr) return column();
    expect(view);
    return values;
}

template <class T>
void Tile<T>::write(const View& view, const T* values) {
    if (view && values != in_place<T>(view, begin_, size_)) write_rows(values, view, begin_, size_);
}

template <class T>
const T* Tile<T>::require_indices(Operand operand, const T* values, Index limit) {
    const auto is_index = [end = Vec<T>(static_cast<T>(limit))](Vec<T> value) POPRISK_LAMBDA {
        return (value < end) & (rounded(magnitude(value)) == value);
    };
    Mask<T> clean(true);
    each<true>([&](Index i) POPRISK_LAMBDA { clean = clean & is_index(load(values + i)); });
    if (all_lanes(clean)) return values;
    T* indices = column();
    each([=, this](Index i) POPRISK_LAMBDA {
        const Vec<T> value = load(values + i);
        require(operand, i, is_index(value));
        store(indices + i, keep(is_index(value), value));
    });
    return indices;
}

template <class T>
void Tile<T>::add_weight(const T* mass) {
    if (mass != nullptr) {
        weight_.add(begin_, mass, weights_, size_);
    } else if (weights_ != nullptr) {
        weight_.add(begin_, weights_, nullptr, size_);
    } else {
        totals_.weight += static_cast<double>(size_);
    }
}

template <class T>
void Tile<T>::write_weighted(const View& view, const T* values) {
    if (!view) return;
    written_ = &view;
    if (weights_ == nullptr) return write_rows(values, view, begin_, size_);
    const auto weigh_into = [values, weights = weights_,
                             size = size_]<class Out>(Out* __restrict weighted) {
        for (Index i = 0; i < size; ++i) {
            const double product = weights[i] * values[i];
            weighted[i] = static_cast<Out>(weights[i] != 0 ? product : 0);
        }
    };
    if (T* target = in_place<T>(view, begin_, size_)) return weigh_into(target);
    auto* weighted = column<double>();
    weigh_into(weighted);
    write_rows(weighted, view, begin_, size_);
}

template <class T>
const T* Tile<T>::scaled_weights(double scale) {
    if (weights_ == nullptr) return constant(static_cast<T>(scale));
    T* scaled = column();
    const double* weights = weights_;
    const Index padded = round_up(size_, kLanes<T>);
    for (Index i = 0; i < padded; ++i) scaled[i] = static_cast<T>(weights[i] * scale);
    return scaled;
}

template <class T>
void Tile<T>::split_sums(Index chunk_rows) {
    for (Reducer& sum : sums_) sum.split_every(chunk_rows);
    weight_.split_every(chunk_rows);
}

template <class T>
Totals Tile<T>::totals() {
    Totals totals = totals_;
    for (int slot = 0; slot < Totals::kSums; ++slot) totals.sums[slot] += sums_[slot].total();
    totals.weight += weight_.total();
    return totals;
}

template class Tile<float>;
template class Tile<double>;

}  // namespace poprisk::inline POPRISK_ISA
