// The vector types of this build, and the operations that kernels may use on them.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <xsimd/xsimd.hpp>

#include "core/isa.hpp"
#include "core/view.hpp"

#define POPRISK_INLINE inline __attribute__((always_inline))
// For the lambdas that are loop bodies.
#define POPRISK_LAMBDA __attribute__((always_inline))

#ifdef __aarch64__
// xsimd's own float division and root on Arm are estimates, with which 15 / 15 is less than 1.
template <>
POPRISK_INLINE auto xsimd::batch<float, xsimd::best_arch>::operator/=(const batch& other) noexcept
    -> batch& {
    return *this = vdivq_f32(*this, other);
}
#endif

// Each instruction set gets its own namespace, so the linker cannot mix up their functions.
namespace poprisk::inline POPRISK_ISA {

constexpr Isa kIsa = Isa::POPRISK_ISA;
using Arch = xsimd::best_arch;

template <class T>
using Vec = xsimd::batch<T, Arch>;
template <class T>
using Mask = xsimd::batch_bool<T, Arch>;
template <class T>
constexpr Index kLanes = Vec<T>::size;
constexpr Index kMaxLanes = 16;

// The signed integer as wide as T.
template <class T>
using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;

template <class T>
constexpr T kInf = std::numeric_limits<T>::infinity();
template <class T>
constexpr T kNan = std::numeric_limits<T>::quiet_NaN();
template <class T>
constexpr Dtype kDtype = sizeof(T) == 4 ? Dtype::f32 : Dtype::f64;

// Calls body(T{}) with the precision of a pass.
template <class Body>
auto with_precision(bool wide, Body body) {
    return wide ? body(double{}) : body(float{});
}

template <class T>
POPRISK_INLINE Vec<T> load(const T* source) {
    return Vec<T>::load_unaligned(source);
}

template <class T>
POPRISK_INLINE void store(T* target, Vec<T> values) {
    values.store_unaligned(target);
}

template <class T>
POPRISK_INLINE Vec<Bits<T>> bits_of(Vec<T> values) {
    return xsimd::bitwise_cast<Bits<T>>(values);
}

template <class T>
POPRISK_INLINE Vec<T> from_bits(Vec<Bits<T>> bits) {
    return xsimd::bitwise_cast<T>(bits);
}

// One bit per lane.
template <class T>
POPRISK_INLINE unsigned lanes_of(Mask<T> mask) {
    return static_cast<unsigned>(mask.mask());
}
template <class T>
constexpr unsigned kAllLanes = (1U << kLanes<T>)-1;

template <class T>
POPRISK_INLINE bool all_lanes(Mask<T> mask) {
    return lanes_of(mask) == kAllLanes<T>;
}

// The bits of the lanes that hold one of `count` remaining values.
template <class T>
POPRISK_INLINE unsigned first_lanes(Index count) {
    return ~(~0U << std::min(count, kLanes<T>));
}

// 0, 1, 2, ...
template <class T>
POPRISK_INLINE Vec<T> lane_numbers() {
    static constexpr std::array<T, kMaxLanes> kNumbers{0, 1, 2,  3,  4,  5,  6,  7,
                                                       8, 9, 10, 11, 12, 13, 14, 15};
    return load(kNumbers.data());
}

template <class T>
POPRISK_INLINE Vec<T> choose(Mask<T> mask, Vec<T> if_set, Vec<T> otherwise) {
    return xsimd::select(mask, if_set, otherwise);
}

// `values` where the mask is set, else 0, whatever `values` holds there.
template <class T>
POPRISK_INLINE Vec<T> keep(Mask<T> mask, Vec<T> values) {
#if defined(__SSE2__) && !defined(__AVX512F__)
    return values & Vec<T>(mask.data);  // only here is a mask a vector of the same type
#else
    return xsimd::select(mask, values, Vec<T>(0));
#endif
}

// NaN where the mask is set, else `values`.
template <class T>
POPRISK_INLINE Vec<T> nan_where(Mask<T> mask, Vec<T> values) {
#if defined(__SSE2__) && !defined(__AVX512F__)
    return values | Vec<T>(mask.data);
#else
    return xsimd::select(mask, Vec<T>(kNan<T>), values);
#endif
}

// A product in which a factor of 0 wins over infinity and NaN.
template <class T>
POPRISK_INLINE Vec<T> weigh(Vec<T> factor, Vec<T> values) {
    return keep(factor != T{0}, factor * values);
}

// Both keep a NaN in `values`; what a NaN bound does depends on the instruction set.
template <class T>
POPRISK_INLINE Vec<T> at_least(Vec<T> values, Vec<T> bound) {
    return xsimd::max(values, bound);
}
template <class T>
POPRISK_INLINE Vec<T> at_most(Vec<T> values, Vec<T> bound) {
    return xsimd::min(values, bound);
}

template <class T>
POPRISK_INLINE Vec<T> magnitude(Vec<T> values) {
    return xsimd::abs(values);
}

template <class T>
POPRISK_INLINE Vec<T> rounded(Vec<T> values) {
    return xsimd::nearbyint(values);
}

template <class T>
POPRISK_INLINE Vec<T> square_root(Vec<T> values) {
#ifdef __aarch64__
    if constexpr (sizeof(T) == 4) return vsqrtq_f32(values);
#endif
    return xsimd::sqrt(values);
}

// a * b + c, rounded once where the instruction set can.
template <class T>
POPRISK_INLINE Vec<T> mul_add(Vec<T> a, Vec<T> b, Vec<T> c) {
    return xsimd::fma(a, b, c);
}

// A product not yet taken, so that a sum can fuse it with its addition.
template <class T>
struct Product {
    Vec<T> left;
    Vec<T> right;

    [[nodiscard]] POPRISK_INLINE Vec<T> value() const { return left * right; }
};

template <class T>
POPRISK_INLINE Mask<T> is_number(Vec<T> values) {
    return values == values;  // NOLINT(misc-redundant-expression)
}
template <class T>
POPRISK_INLINE Mask<T> is_finite(Vec<T> values) {
    return magnitude(values) < kInf<T>;
}
template <class T>
POPRISK_INLINE Mask<T> is_probability(Vec<T> values) {
    return (values >= T{0}) & (values <= T{1});
}

template <class T>
POPRISK_INLINE T sum_of_lanes(Vec<T> values) {
    return xsimd::reduce_add(values);
}
template <class T>
POPRISK_INLINE T max_of_lanes(Vec<T> values) {
    return xsimd::reduce_max(values);
}

// kLanes<double> values, widened.
POPRISK_INLINE Vec<double> load_wide(const double* source) { return load(source); }
POPRISK_INLINE Vec<double> load_wide(const float* source) {
#ifdef __AVX512F__
    return _mm512_cvtps_pd(_mm256_loadu_ps(source));
#elif defined(__AVX2__)
    return _mm256_cvtps_pd(_mm_loadu_ps(source));
#else
    return {static_cast<double>(source[0]), static_cast<double>(source[1])};
#endif
}

}  // namespace poprisk::inline POPRISK_ISA
