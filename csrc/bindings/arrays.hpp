// NumPy arrays as views. Shapes are checked again here, so no call can reach outside an array.
#pragma once

#include <optional>
#include <vector>

#include "bindings/python.hpp"
#include "core/isa.hpp"
#include "kernels/batch.hpp"

namespace poprisk {

PyArrayObject* as_array(py::handle object);

// A matrix may come as a tuple of its columns: vectors alike in length, type and stride.
bool is_table(py::handle object);
// The first column of a table; else the array itself.
PyArrayObject* leading_array(py::handle matrix);

// The shape of the rows of a call: that of its main array, less the class axis if there is one.
class Shape {
public:
    static constexpr int kNoAxis = -1;

    explicit Shape(py::handle array, int class_axis = kNoAxis);

    [[nodiscard]] Rows rows() const;
    [[nodiscard]] int dims() const { return dims_; }

    // None gives an empty view. An input may have a prefix of the shape, and extents of 1.
    [[nodiscard]] View input(py::handle array) const { return view(array, false, false); }
    [[nodiscard]] View output(py::handle array) const { return view(array, false, true); }
    // The same with the class axis, if the shape has one.
    [[nodiscard]] View input_matrix(py::handle array) const { return view(array, true, false); }
    // Also takes a table, for kernels that read through a ClassTile.
    [[nodiscard]] View input_classes(py::handle matrix);
    [[nodiscard]] View output_matrix(py::handle array) const { return view(array, true, true); }

private:
    [[nodiscard]] View view(py::handle object, bool with_classes, bool written) const;

    std::array<Index, NPY_MAXDIMS> extents_;
    int dims_ = 0;
    int class_axis_;
    Index classes_ = 1;
    bool wide_;
    std::vector<std::vector<Index>> column_offsets_;
};

// The fields of a `Batch` of poprisk._inputs.
enum Field : std::uint8_t {
    kTruth,
    kValues,
    kKind,
    kAxis,
    kWeights,
    kIgnore,
    kPositive,
    kComplement,
    kWide,
    kShape,
    kLabels,
    kClasses,
    kPredicted,
    kColumns,
    kFields
};

Kind kind_of(py::handle name);

struct BoundBatch {
    enum Tables : bool { kNoTables, kTables };

    explicit BoundBatch(py::handle fields, Tables tables = kNoTables);

    Shape shape;
    Batch batch;
};

// The data of a contiguous float64 array of this size; null for None.
const double* doubles_of(py::handle object, Index size);

struct NewArray {
    NewArray(Index size, int type, bool zeroed = false);

    template <class T>
    [[nodiscard]] T* data() const {
        return static_cast<T*>(PyArray_DATA(as_array(object)));
    }

    py::object object;
};

// (first bad row by operand or None, total weight, whether truth was fractional, *sums)
py::tuple to_python(const Totals& totals);

// Runs a job over this many values. Giving up the GIL would only slow the smallest ones.
template <class Job>
typename Job::Result launch(const Job& job, Index values) {
    constexpr Index kBriefValues = 4096;
    std::optional<py::gil_scoped_release> release;
    if (values > kBriefValues) release.emplace();
    return dispatch(job);
}

template <class Job>
py::tuple totals_of(const Job& job, const Rows& rows) {
    return to_python(launch(job, rows.count * rows.classes));
}

}  // namespace poprisk
