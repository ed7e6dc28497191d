// The operands of a pass over classes, and how each yields vectors in the two layouts.
//
// A vector runs across rows where those are short or lie class by class; other rows are walked
// along, one segment at a time. `across` and `along` return a cursor: a function from position to
// vector.
#pragma once

#include "core/chunks.hpp"
#include "simd/transfer.hpp"

namespace poprisk::inline POPRISK_ISA {

// Part of one row.
struct Segment {
    Index row;
    Index begin;
    Index length;
};

template <class T>
using SegmentBuffer = std::array<T, kSegment>;

template <class T>
alignas(kCacheLine) inline constexpr auto kClassNumbers = [] {
    SegmentBuffer<T> numbers{};
    for (Index k = 0; k < kSegment; ++k) numbers[k] = static_cast<T>(k);
    return numbers;
}();

template <class T>
POPRISK_INLINE Vec<T> class_number(Index k) {
    return Vec<T>(static_cast<T>(k));
}

// The tile's rows of a matrix.
template <class T>
struct Panel {
    T* data = nullptr;  // null: too large to hold, so each pass converts it part by part
    Index stride = 0;
    Index first_class = 0;  // of such a part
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

// kMaxGap at every class but each row's label, which has -inf.
template <class T>
struct GapLimit {
    static constexpr T kMaxGap = 30;
    const T* labels;
};

template <class T>
POPRISK_INLINE auto across(const Panel<T>& panel, Index row) {
    return [data = panel.data + row, stride = panel.stride, first = panel.first_class](Index k)
               POPRISK_LAMBDA { return load(data + (k - first) * stride); };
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
    return [](Index k) POPRISK_LAMBDA { return class_number<T>(k); };
}

template <class T>
POPRISK_INLINE auto along(ClassNumber /*operand*/, Segment segment, SegmentBuffer<T>& /*buffer*/) {
    return [first = Vec<T>(static_cast<T>(segment.begin))](Index k)
               POPRISK_LAMBDA { return first + load(&kClassNumbers<T>[k]); };
}

template <class T>
POPRISK_INLINE auto across(GapLimit<T> operand, Index row) {
    // In integers, which leave the floating-point units to the exponential.
    constexpr auto kUsual = std::bit_cast<Bits<T>>(GapLimit<T>::kMaxGap);
    constexpr auto kChange = kUsual ^ std::bit_cast<Bits<T>>(-kInf<T>);
    return [labels = bits_of(magnitude(load(operand.labels + row)))](Index k) POPRISK_LAMBDA {
        return from_bits<T>(keep(labels == bits_of(class_number<T>(k)), Vec<Bits<T>>(kChange)) ^
                            kUsual);
    };
}

// A window onto one table, which costs a load where comparing would cost arithmetic.
template <class T>
POPRISK_INLINE auto along(GapLimit<T> operand, Segment segment, SegmentBuffer<T>& /*buffer*/) {
    alignas(kCacheLine) static constexpr auto kLimits = [] {
        std::array<T, 2 * kSegment> limits{};
        limits.fill(GapLimit<T>::kMaxGap);
        limits[kSegment] = -kInf<T>;
        return limits;
    }();
    const Index label = static_cast<Index>(operand.labels[segment.row]) - segment.begin;
    const T* window =
        kLimits.data() + (label >= 0 && label < segment.length ? kSegment - label : 0);
    return [window](Index k) POPRISK_LAMBDA { return load(window + k); };
}

}  // namespace poprisk::inline POPRISK_ISA
