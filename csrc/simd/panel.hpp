// The operands of a pass over classes, and how each yields vectors in the two layouts.
//
// Short rows are transposed so that a vector runs across rows; long rows are walked along, one
// segment at a time. `across` and `along` return a cursor: a function from position to vector.
#pragma once

#include "simd/transfer.hpp"

namespace poprisk::inline POPRISK_ISA {

constexpr Index kSegment = 2048;  // bounds the rounding of a sum in float

// Part of one row.
struct Segment {
    Index row;
    Index begin;
    Index length;
};

template <class T>
using SegmentBuffer = std::array<T, kSegment>;

// The tile's rows of a matrix.
template <class T>
struct Panel {
    T* data = nullptr;  // null: a huge row, converted one segment at a time from `address`
    Index stride = 0;
    const View* view = nullptr;
    char* address = nullptr;
    bool staged = false;  // `data` is working memory, not the array itself
};

// A value for each class: 1 if none are given.
template <class T>
struct PerClass {
    const T* values;
};

struct ClassNumber {};

template <class T>
POPRISK_INLINE auto across(const Panel<T>& panel, Index row) {
    return [data = panel.data + row, stride = panel.stride](Index k)
               POPRISK_LAMBDA { return load(data + k * stride); };
}

template <class T>
POPRISK_INLINE auto along(const Panel<T>& panel, Segment segment, SegmentBuffer<T>& buffer) {
    const T* data = buffer.data();
    if (panel.data != nullptr) [[likely]] {
        data = panel.data + segment.row * panel.stride + segment.begin;
    } else {
        const Index stride = panel.view->class_stride;
        widen(*panel.view, panel.address + segment.begin * stride, stride, segment.length,
              buffer.data());
    }
    return [data](Index k) POPRISK_LAMBDA { return load(data + k); };
}

template <class T>
POPRISK_INLINE auto across(const T* column, Index row) {
    return [values = load(column + row)](Index) POPRISK_LAMBDA { return values; };
}

template <class T>
POPRISK_INLINE auto along(const T* column, Segment segment, SegmentBuffer<T>& /*buffer*/) {
    return [values = Vec<T>(column[segment.row])](Index) POPRISK_LAMBDA { return values; };
}

template <class T>
POPRISK_INLINE auto across(PerClass<T> operand, Index /*row*/) {
    return [values = operand.values](Index k)
               POPRISK_LAMBDA { return Vec<T>(values == nullptr ? T{1} : values[k]); };
}

template <class T>
POPRISK_INLINE auto along(PerClass<T> operand, Segment segment, SegmentBuffer<T>& /*buffer*/) {
    return [values = operand.values, begin = segment.begin](Index k)
               POPRISK_LAMBDA { return values == nullptr ? Vec<T>(1) : load(values + begin + k); };
}

template <class T>
POPRISK_INLINE auto across(ClassNumber /*operand*/, Index /*row*/) {
    return [](Index k) POPRISK_LAMBDA { return Vec<T>(static_cast<T>(k)); };
}

template <class T>
POPRISK_INLINE auto along(ClassNumber /*operand*/, Segment segment, SegmentBuffer<T>& /*buffer*/) {
    static constexpr auto kNumbers = [] {
        SegmentBuffer<T> numbers{};
        for (Index k = 0; k < kSegment; ++k) numbers[k] = static_cast<T>(k);
        return numbers;
    }();
    return [first = Vec<T>(static_cast<T>(segment.begin))](Index k)
               POPRISK_LAMBDA { return first + load(&kNumbers[k]); };
}

}  // namespace poprisk::inline POPRISK_ISA
