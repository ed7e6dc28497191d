// Transposing a block that is in the cache or on its way there.
#pragma once

#include "simd/vec.hpp"

namespace poprisk::inline POPRISK_ISA {

// target[column * target_stride + row] = source[row * source_stride + column]
template <class T>
void transpose(const T* source, Index source_stride, Index rows, Index columns, T* target,
               Index target_stride);

}  // namespace poprisk::inline POPRISK_ISA
