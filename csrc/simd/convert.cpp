#include "simd/convert.hpp"

#include <algorithm>
#include <cstring>

#include "core/memory.hpp"

namespace poprisk::inline POPRISK_ISA {
namespace {

struct Half {
    std::uint16_t bits;
};
struct BrainHalf {
    std::uint16_t bits;
};

template <class Body>
void with_stored_type(Dtype dtype, Body body) {
    switch (dtype) {
        case Dtype::i8: return body(std::int8_t{});
        case Dtype::u8: return body(std::uint8_t{});
        case Dtype::i16: return body(std::int16_t{});
        case Dtype::u16: return body(std::uint16_t{});
        case Dtype::f16: return body(Half{});
        case Dtype::bf16: return body(BrainHalf{});
        case Dtype::i32: return body(std::int32_t{});
        case Dtype::u32: return body(std::uint32_t{});
        case Dtype::f32: return body(float{});
        case Dtype::i64: return body(std::int64_t{});
        case Dtype::u64: return body(std::uint64_t{});
        case Dtype::f64: return body(double{});
    }
}

template <class Stored>
POPRISK_INLINE Stored value_of(Stored stored) {
    return stored;
}

POPRISK_INLINE float value_of(BrainHalf stored) {
    return std::bit_cast<float>(std::uint32_t{stored.bits} << 16);
}

POPRISK_INLINE float value_of(Half stored) {
    const std::uint32_t size = stored.bits & 0x7fffU;
    const std::uint32_t rebias = size >= 0x7c00U ? 0x70000000U : 0x38000000U;
    const auto subnormal =
        std::bit_cast<std::uint32_t>(static_cast<float>(static_cast<int>(size)) * 0x1p-24F);
    const std::uint32_t is_subnormal = size < 0x400U ? ~0U : 0U;
    const std::uint32_t bits =
        (subnormal & is_subnormal) | (((size << 13) + rebias) & ~is_subnormal);
    return std::bit_cast<float>(bits | ((stored.bits & 0x8000U) << 16));
}

#ifdef __AVX2__
// The first 32-bit word of each of eight pairs, for which compilers take five shuffles.
POPRISK_INLINE __m256i low_words(const char* source) {
    const auto* words = reinterpret_cast<const float*>(source);
    const __m256 mixed =
        _mm256_shuffle_ps(_mm256_loadu_ps(words), _mm256_loadu_ps(words + 8), 0x88);
    return _mm256_permute4x64_epi64(_mm256_castps_si256(mixed), 0xd8);
}
#endif

// Copies scattered items side by side, in the machine's byte order. The compiler vectorises this
// wherever `offset` is a small constant stride.
template <Index kSize, class Offset>
POPRISK_INLINE void pack(const View& view, const char* __restrict source, Offset offset,
                         Index count, char* __restrict target) {
#pragma GCC unroll 4
    for (Index i = 0; i < count; ++i) std::memcpy(target + i * kSize, source + offset(i), kSize);
    for (Index i = 0; view.swapped && i < count; ++i)
        std::reverse(target + i * kSize, target + (i + 1) * kSize);
}

template <Index kSize>
void pack_strided(const View& view, const char* source, Index stride, Index count, char* target) {
    // One column of two, as `predict_proba` gives.
#ifdef __AVX2__
    // The last pair's second word may lie outside the array.
    for (; kSize == 4 && stride == 8 && !view.swapped && count > 8;
         count -= 8, source += 64, target += 32)
        _mm256_storeu_si256(reinterpret_cast<__m256i*>(target), low_words(source));
#endif
    if (stride == 2 * kSize)
        return pack<kSize>(view, source, [](Index i) { return 2 * kSize * i; }, count, target);
    pack<kSize>(view, source, [=](Index i) { return i * stride; }, count, target);
}

// Only AVX-512 converts 64-bit integers in vectors, but labels nearly always fit 32 bits.
template <class T>
bool convert_small_integers(const char* __restrict source, Index count, T* __restrict target) {
    std::uint64_t overflow = 0;
    Index done = 0;
#ifdef __AVX2__
    if constexpr (std::is_same_v<T, float>) {
        __m256i seen = _mm256_setzero_si256();
        const __m256i half = _mm256_set1_epi64x(0x80000000U);
        for (; done + 8 <= count; done += 8) {
            const auto* values = reinterpret_cast<const __m256i*>(source + 8 * done);
            seen |= _mm256_add_epi64(_mm256_loadu_si256(values), half) |
                    _mm256_add_epi64(_mm256_loadu_si256(values + 1), half);
            _mm256_storeu_ps(target + done, _mm256_cvtepi32_ps(low_words(source + 8 * done)));
        }
        overflow = seen[0] | seen[1] | seen[2] | seen[3];
    }
#endif
    for (Index i = done; i < count; ++i) {
        const auto value = fetch<std::uint64_t>(source + 8 * i);
        overflow |= value + 0x80000000U;
        target[i] = static_cast<T>(static_cast<std::int32_t>(value));
    }
    return overflow >> 32 == 0;
}

// Returns how many leading values the hardware converted.
Index convert_halves([[maybe_unused]] const char* source, [[maybe_unused]] Index count,
                     [[maybe_unused]] float* target) {
    Index done = 0;
#ifdef __AVX2__
    for (; done + 8 <= count; done += 8) {
        const __m128i halves = _mm_loadu_si128(reinterpret_cast<const __m128i*>(source + 2 * done));
        _mm256_storeu_ps(target + done, _mm256_cvtph_ps(halves));
    }
#endif
    return done;
}

template <class Stored, class T>
POPRISK_INLINE void convert_dense(const char* __restrict source, Index count,
                                  T* __restrict target) {
    constexpr Index kSize = sizeof(Stored);
    Index done = 0;
    if constexpr (std::is_same_v<Stored, std::int64_t>) {
        if (convert_small_integers(source, count, target)) return;
    } else if constexpr (std::is_same_v<Stored, Half> && std::is_same_v<T, float>) {
        done = convert_halves(source, count, target);
    }
    for (Index i = done; i < count; ++i)
        target[i] = static_cast<T>(value_of(fetch<Stored>(source + i * kSize)));
}

// pack_part(first, count, bytes) packs some of the items, which are then converted in vectors.
template <class Stored, class T, class Pack>
void convert_packed(Index count, T* target, Pack pack_part) {
    if constexpr (std::is_same_v<Stored, T>) {
        pack_part(0, count, reinterpret_cast<char*>(target));
    } else {
        constexpr Index kPart = 256;
        alignas(kCacheLine) std::array<char, kPart * sizeof(Stored)> packed;
        for (Index first = 0; first < count; first += kPart) {
            const Index size = std::min(kPart, count - first);
            pack_part(first, size, packed.data());
            convert_dense<Stored>(packed.data(), size, target + first);
        }
    }
}

// Both half types round to nearest, ties to even.
template <class Stored, class T>
POPRISK_INLINE Stored stored_as(T value) {
    const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(value));
    const std::uint32_t size = bits & 0x7fffffffU;
    const bool is_nan = size > 0x7f800000U;
    if constexpr (std::is_same_v<Stored, BrainHalf>) {
        const std::uint32_t nearest = bits + 0x7fffU + ((bits >> 16) & 1U);
        return {static_cast<std::uint16_t>((is_nan ? 0x7fc00000U : nearest) >> 16)};
    } else if constexpr (std::is_same_v<Stored, Half>) {
        const std::uint32_t normal = (size - 0x38000000U + 0xfffU + ((size >> 13) & 1U)) >> 13;
        // Adding 0.5 rounds to the subnormals' spacing.
        const std::uint32_t subnormal =
            std::bit_cast<std::uint32_t>(std::bit_cast<float>(size) + 0.5F) - 0x3f000000U;
        const std::uint32_t finite = size < 0x38800000U ? subnormal : std::min(normal, 0x7c00U);
        return {static_cast<std::uint16_t>((is_nan ? 0x7e00U : finite) | ((bits >> 16) & 0x8000U))};
    } else if constexpr (std::is_same_v<Stored, std::int64_t>) {
        // Adding this leaves a whole number below 2^51 in the low bits, and unlike a cast it
        // vectorises.
        constexpr double kShifter = 0x1.8p52;
        return std::bit_cast<Stored>(value + kShifter) - std::bit_cast<Stored>(kShifter);
    } else {
        return static_cast<Stored>(value);
    }
}

template <class Stored, class T>
void put(const T* __restrict source, Index count, char* __restrict target, Index stride) {
    Index done = 0;
#ifdef __AVX2__
    if constexpr (std::is_same_v<Stored, Half> && std::is_same_v<T, float>) {
        for (; stride == 2 && done + 8 <= count; done += 8) {
            const __m128i halves =
                _mm256_cvtps_ph(_mm256_loadu_ps(source + done), _MM_FROUND_TO_NEAREST_INT);
            _mm_storeu_si128(reinterpret_cast<__m128i*>(target + 2 * done), halves);
        }
    }
#endif
    const auto put_each = [&](auto step) POPRISK_LAMBDA {
        for (Index i = done; i < count; ++i) {
            const auto stored = stored_as<Stored>(source[i]);
            std::memcpy(target + i * step, &stored, sizeof stored);
        }
    };
    if (stride == sizeof(Stored)) {
        put_each(std::integral_constant<Index, sizeof(Stored)>{});
    } else {
        put_each(stride);
    }
}

}  // namespace

template <class T>
void widen(const View& view, const char* source, Index stride, Index count, T* target) {
    with_stored_type(view.dtype, [&]<class Stored>(Stored) {
        constexpr Index kSize = sizeof(Stored);
        if (stride == kSize && !view.swapped) return convert_dense<Stored>(source, count, target);
        const Index distinct = stride == 0 ? std::min<Index>(count, 1) : count;
        convert_packed<Stored>(distinct, target, [&](Index first, Index size, char* packed) {
            pack_strided<kSize>(view, source + first * stride, stride, size, packed);
        });
        if (distinct < count) std::fill_n(target, count, T{target[0]});
    });
}

template <class T>
void widen_dense_lines(const View& view, const char* source, Index pitch, Index lines, Index length,
                       T* target, Index target_stride) {
    with_stored_type(view.dtype, [&]<class Stored>(Stored) {
        for (Index line = 0; line < lines; ++line)
            convert_dense<Stored>(source + line * pitch, length, target + line * target_stride);
    });
}

template <class T>
void gather(const View& view, const char* source, const Index* offsets, Index count, T* target) {
    with_stored_type(view.dtype, [&]<class Stored>(Stored) {
        convert_packed<Stored>(count, target, [&](Index first, Index size, char* packed) {
            pack<sizeof(Stored)>(
                view, source, [=](Index i) { return offsets[first + i]; }, size, packed);
        });
    });
}

template <class T>
void narrow(const T* source, Index count, const View& view, char* target, Index stride) {
    if (view.dtype == Dtype::f32) return put<float>(source, count, target, stride);
    if (view.dtype == Dtype::f64) return put<double>(source, count, target, stride);
    if (view.dtype == Dtype::f16) return put<Half>(source, count, target, stride);
    if (view.dtype == Dtype::bf16) return put<BrainHalf>(source, count, target, stride);
    put<std::int64_t>(source, count, target, stride);
}

template void widen(const View&, const char*, Index, Index, float*);
template void widen(const View&, const char*, Index, Index, double*);
template void widen_dense_lines(const View&, const char*, Index, Index, Index, float*, Index);
template void widen_dense_lines(const View&, const char*, Index, Index, Index, double*, Index);
template void gather(const View&, const char*, const Index*, Index, float*);
template void gather(const View&, const char*, const Index*, Index, double*);
template void narrow(const float*, Index, const View&, char*, Index);
template void narrow(const double*, Index, const View&, char*, Index);

}  // namespace poprisk::inline POPRISK_ISA
