// Moving values between the lanes of a vector.
#pragma once

#include "simd/vec.hpp"

namespace poprisk::inline POPRISK_ISA {
namespace detail {

// For each set of lanes, the order of 32-bit words that puts them first.
template <int kCount>
constexpr auto selected_first_orders() {
    constexpr int kWords = 8 / kCount;
    std::array<std::array<std::int32_t, 8>, 1U << kCount> orders{};
    for (unsigned lanes = 0; lanes < orders.size(); ++lanes) {
        int position = 0;
        for (const unsigned wanted : {1U, 0U}) {
            for (int word = 0; word < 8; ++word) {
                if (((lanes >> (word / kWords)) & 1U) == wanted) orders[lanes][position++] = word;
            }
        }
    }
    return orders;
}

template <int kCount>
alignas(32) inline constexpr auto kSelectedFirst = selected_first_orders<kCount>();

}  // namespace detail

// The selected lanes in order, then the others in order.
template <class Int>
POPRISK_INLINE Vec<Int> selected_first(Vec<Int> values, unsigned lanes) {
#ifdef __AVX512F__
    const unsigned after = ~0U << std::popcount(lanes);
    if constexpr (sizeof(Int) == 4) {
        return _mm512_mask_expand_epi32(_mm512_maskz_compress_epi32(lanes, values), after,
                                        _mm512_maskz_compress_epi32(~lanes, values));
    } else {
        return _mm512_mask_expand_epi64(_mm512_maskz_compress_epi64(lanes, values), after,
                                        _mm512_maskz_compress_epi64(~lanes, values));
    }
#elif defined(__AVX2__)
    return _mm256_permutevar8x32_epi32(values,
                                       load(detail::kSelectedFirst<kLanes<Int>>[lanes].data()));
#else
    std::array<Int, kLanes<Int>> source;
    std::array<Int, kLanes<Int>> ordered;
    store(source.data(), values);
    int front = 0;
    int back = std::popcount(lanes);
    for (int lane = 0; lane < kLanes<Int>; ++lane) {
        ordered[((lanes >> lane) & 1U) != 0 ? front++ : back++] = source[lane];
    }
    return load(ordered.data());
#endif
}

// Appends the selected lanes at target[size], and may overwrite a vector's worth beyond them.
template <class Int>
POPRISK_INLINE void append_selected(Int* target, Index& size, Vec<Int> values, unsigned lanes) {
    store(target + size, selected_first(values, lanes));
    size += std::popcount(lanes);
}

// Lane i holds the sum of lanes 0 to i.
template <class T, std::size_t kStep = 1>
POPRISK_INLINE Vec<T> running_sum(Vec<T> values) {
    if constexpr (kStep < Vec<T>::size) {
        const auto moved =
            xsimd::slide_left<kStep * sizeof(T)>(xsimd::bitwise_cast<Bits<T>>(values));
        return running_sum<T, 2 * kStep>(values + xsimd::bitwise_cast<T>(moved));
    } else {
        return values;
    }
}

// The last lane, in every lane.
POPRISK_INLINE Vec<double> last_lane(Vec<double> values) {
#ifdef __AVX512F__
    return _mm512_permutexvar_pd(_mm512_set1_epi64(7), values);
#elif defined(__AVX2__)
    return _mm256_permute4x64_pd(values, 0xff);
#else
    return xsimd::zip_hi(values, values);
#endif
}

}  // namespace poprisk::inline POPRISK_ISA
