#include "simd/reducer.hpp"

#include <utility>

#include "core/chunks.hpp"

namespace poprisk::inline POPRISK_ISA {

template <class T>
void Reducer::add(Index first_row, const T* values, const double* weights, Index count) {
    if (chunk_rows_ == 0) return add_within_chunk(first_row, values, weights, count);
    for (Index done = 0; done < count;) {
        const Index row = first_row + done;
        if (used_ && row % chunk_rows_ == 0) chunks_.push_back(take_chunk());
        const Index length = std::min(count - done, chunk_rows_ - row % chunk_rows_);
        add_within_chunk(row, values + done, weights == nullptr ? nullptr : weights + done, length);
        done += length;
    }
}

template <class T>
void Reducer::add_within_chunk(Index first_row, const T* values, const double* weights,
                               Index count) {
    if (!used_) partial_.fill(0);
    used_ = true;
    Index i = 0;
    const auto add_one = [&] {
        const double weight = weights == nullptr ? 1 : weights[i];
        if (weight != 0) partial_[(first_row + i) % kWays] += weight * values[i];
    };
    for (; i < count && (first_row + i) % kWays != 0; ++i) add_one();

    constexpr Index kStep = kLanes<double>;
    std::array<Vec<double>, kWays / kStep> sums;
    const auto add_vectors = [&](auto term) POPRISK_LAMBDA {
        for (Index way = 0; way < kWays; way += kStep) sums[way / kStep] = load(&partial_[way]);
        for (; i + kWays <= count; i += kWays) {
            for (Index way = 0; way < kWays; way += kStep) sums[way / kStep] += term(i + way);
        }
        for (Index way = 0; way < kWays; way += kStep) store(&partial_[way], sums[way / kStep]);
    };
    if (count - i >= kWays && weights == nullptr) {
        add_vectors([&](Index at) POPRISK_LAMBDA { return load_wide(values + at); });
    } else if (count - i >= kWays) {
        add_vectors([&](Index at) POPRISK_LAMBDA {
            return weigh(load(weights + at), load_wide(values + at));
        });
    }
    for (; i < count; ++i) add_one();
}

double Reducer::total() {
    if (chunks_.empty()) return take_chunk();
    chunks_.push_back(take_chunk());
    return sum_pairwise<double>(chunks_);
}

double Reducer::take_chunk() {
    if (!std::exchange(used_, false)) return 0;
    std::array<double, kWays> sums = partial_;
    for (Index half = kWays / 2; half > 0; half /= 2) {
        for (Index way = 0; way < half; ++way) sums[way] += sums[way + half];
    }
    return sums[0];
}

template void Reducer::add(Index, const float*, const double*, Index);
template void Reducer::add(Index, const double*, const double*, Index);

}  // namespace poprisk::inline POPRISK_ISA
