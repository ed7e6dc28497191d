#include "simd/transpose.hpp"

#include <algorithm>

namespace poprisk::inline POPRISK_ISA {
namespace {

// Values in 16 bytes, within which shuffles are cheap on every instruction set.
template <class T>
constexpr Index kPiece = 16 / sizeof(T);

// One 16-byte piece from each of source, source + step, ...: loads do the wide shuffles for free.
template <class T>
POPRISK_INLINE Vec<T> load_pieces(const T* source, [[maybe_unused]] Index step) {
#ifdef __AVX2__
    const auto pair = [&](Index first) POPRISK_LAMBDA {
        return _mm256_loadu2_m128(reinterpret_cast<const float*>(source + (first + 1) * step),
                                  reinterpret_cast<const float*>(source + first * step));
    };
#ifdef __AVX512F__
    return xsimd::bitwise_cast<T>(
        Vec<float>(_mm512_insertf32x8(_mm512_castps256_ps512(pair(0)), pair(2), 1)));
#else
    return xsimd::bitwise_cast<T>(Vec<float>(pair(0)));
#endif
#else
    return load(source);
#endif
}

template <class T>
POPRISK_INLINE void store_pieces(T* target, [[maybe_unused]] Index step, Vec<T> values) {
#ifdef __AVX2__
    const auto pair = [&](Index first, __m256 pieces) POPRISK_LAMBDA {
        _mm256_storeu2_m128(reinterpret_cast<float*>(target + (first + 1) * step),
                            reinterpret_cast<float*>(target + first * step), pieces);
    };
    const Vec<float> words = xsimd::bitwise_cast<float>(values);
#ifdef __AVX512F__
    pair(0, _mm512_castps512_ps256(words));
    pair(2, _mm512_extractf32x8_ps(words, 1));
#else
    pair(0, words);
#endif
#else
    store(target, values);
#endif
}

// Interleaves the low halves, and the high halves, of each piece.
template <class T>
POPRISK_INLINE std::array<Vec<T>, 2> interleave(Vec<T> a, Vec<T> b) {
#ifdef __AVX512F__
    if constexpr (sizeof(T) == 4)
        return {_mm512_unpacklo_ps(a, b), _mm512_unpackhi_ps(a, b)};
    else
        return {_mm512_unpacklo_pd(a, b), _mm512_unpackhi_pd(a, b)};
#elif defined(__AVX2__)
    if constexpr (sizeof(T) == 4)
        return {_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b)};
    else
        return {_mm256_unpacklo_pd(a, b), _mm256_unpackhi_pd(a, b)};
#else
    return {xsimd::zip_lo(a, b), xsimd::zip_hi(a, b)};
#endif
}

// Transposes, in each piece, the square that the vectors get(0) ... get(kPiece - 1) make.
template <class T, class Get, class Put>
POPRISK_INLINE void transpose_pieces(Get get, Put put) {
    const auto put_pair = [&](Index first, std::array<Vec<T>, 2> pair) POPRISK_LAMBDA {
        put(first, pair[0]);
        put(first + 1, pair[1]);
    };
    if constexpr (kPiece<T> == 2) {
        put_pair(0, interleave(get(0), get(1)));
    } else {
        const auto even = interleave(get(0), get(2));
        const auto odd = interleave(get(1), get(3));
        put_pair(0, interleave(even[0], odd[0]));
        put_pair(2, interleave(even[1], odd[1]));
    }
}

// Calls block(i, j) to cover `length` by `width` with kLanes by kPiece, overlapping at the edges.
template <class T, class Block>
POPRISK_INLINE void for_each_block(Index length, Index width, Block block) {
    for (Index first = 0; first < length; first += kLanes<T>) {
        const Index i = std::min(first, length - kLanes<T>);
        for (Index j = 0; j < width - kPiece<T>; j += kPiece<T>) block(i, j);
        block(i, width - kPiece<T>);
    }
}

template <class T>
void transpose_tall(const T* source, Index source_stride, Index rows, Index columns, T* target,
                    Index target_stride) {
    const auto block = [=](Index row, Index column) POPRISK_LAMBDA {
        const T* from = source + row * source_stride + column;
        T* to = target + column * target_stride + row;
        transpose_pieces<T>(
            [=](Index k) POPRISK_LAMBDA {
                return load_pieces(from + k * source_stride, kPiece<T> * source_stride);
            },
            [=](Index k, Vec<T> values) POPRISK_LAMBDA { store(to + k * target_stride, values); });
    };
    // Where rows are shorter than a cache line, the long loop should be the inner one.
    if (source_stride > 4 * kPiece<T>) return for_each_block<T>(rows, columns, block);
    for (Index first = 0; first < columns; first += kPiece<T>) {
        const Index column = std::min(first, columns - kPiece<T>);
        for (Index row = 0; row < rows - kLanes<T>; row += kLanes<T>) block(row, column);
        block(rows - kLanes<T>, column);
    }
}

template <class T>
void transpose_flat(const T* source, Index source_stride, Index rows, Index columns, T* target,
                    Index target_stride) {
    for_each_block<T>(columns, rows, [=](Index column, Index row) POPRISK_LAMBDA {
        const T* from = source + row * source_stride + column;
        T* to = target + column * target_stride + row;
        transpose_pieces<T>([=](Index k) POPRISK_LAMBDA { return load(from + k * source_stride); },
                            [=](Index k, Vec<T> values) POPRISK_LAMBDA {
                                store_pieces(to + k * target_stride, kPiece<T> * target_stride,
                                             values);
                            });
    });
}

// With a constant width and dense rows, the compiler vectorises these two as shuffles.
template <Index kWidth, class T>
void deinterleave(const T* __restrict source, Index rows, T* __restrict target,
                  Index target_stride) {
    for (Index row = 0; row < rows; ++row) {
        for (Index k = 0; k < kWidth; ++k)
            target[k * target_stride + row] = source[row * kWidth + k];
    }
}

template <Index kWidth, class T>
void weave(const T* __restrict source, Index source_stride, Index columns, T* __restrict target) {
    for (Index column = 0; column < columns; ++column) {
        for (Index k = 0; k < kWidth; ++k)
            target[column * kWidth + k] = source[k * source_stride + column];
    }
}

}  // namespace

template <class T>
void transpose(const T* source, Index source_stride, Index rows, Index columns, T* target,
               Index target_stride) {
    const bool dense_source = source_stride == columns;
    const bool dense_target = target_stride == rows;
    const bool tall = rows >= kLanes<T> && columns >= kPiece<T>;
    const bool flat = columns >= kLanes<T> && rows >= kPiece<T>;
    if (tall && (rows >= columns || !flat)) {
        transpose_tall(source, source_stride, rows, columns, target, target_stride);
    } else if (flat) {
        transpose_flat(source, source_stride, rows, columns, target, target_stride);
    } else if (dense_source && columns == 2) {
        deinterleave<2>(source, rows, target, target_stride);
    } else if (dense_source && columns == 3) {
        deinterleave<3>(source, rows, target, target_stride);
    } else if (dense_target && rows == 2) {
        weave<2>(source, source_stride, columns, target);
    } else if (dense_target && rows == 3) {
        weave<3>(source, source_stride, columns, target);
    } else {
        for (Index row = 0; row < rows; ++row) {
            for (Index column = 0; column < columns; ++column) {
                target[column * target_stride + row] = source[row * source_stride + column];
            }
        }
    }
}

template void transpose(const float*, Index, Index, Index, float*, Index);
template void transpose(const double*, Index, Index, Index, double*, Index);

}  // namespace poprisk::inline POPRISK_ISA
