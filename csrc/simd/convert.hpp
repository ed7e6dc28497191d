// Converting between stored types and the float or double that kernels compute in.
#pragma once

#include "simd/vec.hpp"

namespace poprisk::inline POPRISK_ISA {

// Whether values of `view` at this address and byte stride can be used as an array of T.
template <class T>
bool is_native(const View& view, const char* address, Index stride) {
    return view.dtype == kDtype<T> && !view.swapped &&
           (reinterpret_cast<std::uintptr_t>(address) | static_cast<std::uintptr_t>(stride)) %
                   sizeof(T) ==
               0;
}

// Reads `count` values of the view's type, `stride` bytes apart.
template <class T>
void widen(const View& view, const char* source, Index stride, Index count, T* target);

// Reads `lines` dense lines of `length` values, `pitch` bytes apart, in the machine's byte order.
template <class T>
void widen_dense_lines(const View& view, const char* source, Index pitch, Index lines, Index length,
                       T* target, Index target_stride);

// Reads the values at these byte offsets from `source`.
template <class T>
void gather(const View& view, const char* source, const Index* offsets, Index count, T* target);

// Writes to a view of any floating-point type, or whole numbers to one of int64.
template <class T>
void narrow(const T* source, Index count, const View& view, char* target, Index stride);

}  // namespace poprisk::inline POPRISK_ISA
