// Strided memory as the kernels see it: a flat sequence of rows, each of one or more classes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>

namespace poprisk {

using Index = std::ptrdiff_t;

constexpr Index ceil_div(Index count, Index step) { return (count + step - 1) / step; }
constexpr Index round_up(Index count, Index step) { return ceil_div(count, step) * step; }

enum class Dtype : std::uint8_t { i8, u8, i16, u16, f16, bf16, i32, u32, f32, i64, u64, f64 };

constexpr Index item_size(Dtype dtype) {
    if (dtype <= Dtype::u8) return 1;
    if (dtype <= Dtype::bf16) return 2;
    return dtype <= Dtype::f32 ? 4 : 8;
}

// Whether float holds every value of the type.
constexpr bool fits_float(Dtype dtype) { return dtype <= Dtype::bf16 || dtype == Dtype::f32; }

// Rows that lie at equal steps in memory.
struct Run {
    char* data;
    Index length;
};

class View {
public:
    static constexpr int kMaxDims = 8;

    char* data = nullptr;  // null: the operand was not given
    Dtype dtype = Dtype::f32;
    bool swapped = false;
    Index class_stride = 0;
    // For a table whose columns lie anywhere: each one's distance in bytes from the first. Only
    // `read_block` follows these, so a table is never read in place.
    const Index* column_offsets = nullptr;

    // Provided, so that `View{}` does not spend a small call's time on zeroing unused axes.
    View() {}  // NOLINT(modernize-use-equals-default)
    View(const void* address, Dtype type)
        : data(static_cast<char*>(const_cast<void*>(address))), dtype(type) {}

    static View dense(const void* address, Dtype type, Index rows, Index classes = 1) {
        View view(address, type);
        view.class_stride = item_size(type);
        view.add_axis(rows, classes * item_size(type));
        return view;
    }

    explicit operator bool() const { return data != nullptr; }

    // Appends a row axis inside those so far, merging the two where memory allows.
    void add_axis(Index extent, Index stride) {
        if (extent == 1) return;
        if (inner_.extent > 1 && inner_.stride != extent * stride) {
            if (outer_count_ == kMaxDims - 1) {
                throw std::invalid_argument(
                    "an array has more than 8 separately strided axes; pass a contiguous copy");
            }
            outer_[outer_count_++] = inner_;
            inner_.extent = 1;
        }
        inner_ = {inner_.extent * extent, stride};
    }

    [[nodiscard]] Index row_stride() const { return inner_.stride; }
    [[nodiscard]] Index run_length() const { return inner_.extent; }
    [[nodiscard]] bool is_one_run() const { return outer_count_ == 0; }
    [[nodiscard]] bool is_constant() const { return is_one_run() && inner_.stride == 0; }

    // Whether the values of one class lie closer together than those of one row.
    [[nodiscard]] bool is_class_major() const {
        return column_offsets != nullptr ||
               (inner_.extent >= 4 && std::abs(inner_.stride) < std::abs(class_stride));
    }

    // The run that starts at `row`.
    [[nodiscard]] Run run_at(Index row) const {
        if (is_one_run()) return {data + row * inner_.stride, inner_.extent - row};
        const Index within = row % inner_.extent;
        char* address = data + within * inner_.stride;
        Index rest = row / inner_.extent;
        for (int axis = outer_count_ - 1; axis > 0; --axis) {
            address += (rest % outer_[axis].extent) * outer_[axis].stride;
            rest /= outer_[axis].extent;
        }
        return {address + rest * outer_[0].stride, inner_.extent - within};
    }

    // Calls visit(address, position, length) for each run of rows [begin, begin + count).
    template <class Visit>
    void for_each_run(Index begin, Index count, Visit visit) const {
        for (Index done = 0; done < count;) {
            const Run run = run_at(begin + done);
            const Index length = run.length < count - done ? run.length : count - done;
            visit(run.data, done, length);
            done += length;
        }
    }

    // Byte offsets of rows [begin, begin + count): quicker than runs where those are short.
    void offsets(Index begin, Index count, Index* result) const;

private:
    struct Axis {
        Index extent;
        Index stride;
    };
    Axis inner_{1, 0};
    int outer_count_ = 0;
    std::array<Axis, kMaxDims - 1> outer_;
};

}  // namespace poprisk
