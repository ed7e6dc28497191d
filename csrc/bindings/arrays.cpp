#include "bindings/arrays.hpp"

#include "core/chunks.hpp"

namespace poprisk {
namespace {

constexpr Index kExactInFloat = Index{1} << 24;

Dtype dtype_of(PyArrayObject* array) {
    const int type = PyArray_TYPE(array);
    if (type == NPY_FLOAT) return Dtype::f32;
    if (type == NPY_DOUBLE) return Dtype::f64;
    if (type == NPY_HALF) return Dtype::f16;
    const Index size = PyArray_ITEMSIZE(array);
    if (type == NPY_VOID && size == 2) return Dtype::bf16;  // as poprisk._inputs tags it
    if (!PyTypeNum_ISINTEGER(type) && type != NPY_BOOL)
        throw py::type_error("expected an array of real numbers");
    const bool is_signed = PyTypeNum_ISSIGNED(type);
    if (size == 1) return is_signed ? Dtype::i8 : Dtype::u8;
    if (size == 2) return is_signed ? Dtype::i16 : Dtype::u16;
    if (size == 4) return is_signed ? Dtype::i32 : Dtype::u32;
    return is_signed ? Dtype::i64 : Dtype::u64;
}

py::handle field(py::handle fields, Field index) {
    if (!PyTuple_Check(fields.ptr()) || PyTuple_GET_SIZE(fields.ptr()) < kFields)
        throw py::type_error("expected a batch");
    return PyTuple_GET_ITEM(fields.ptr(), index);
}

double number_or_unset(py::handle object) {
    return object.is_none() ? kUnset : object.cast<double>();
}

int axis_of(py::handle axis) { return axis.is_none() ? Shape::kNoAxis : axis.cast<int>(); }

}  // namespace

Kind kind_of(py::handle name) {
    const auto is = [&](const char* text) {
        return PyUnicode_CompareWithASCIIString(name.ptr(), text) == 0;
    };
    if (!PyUnicode_Check(name.ptr())) throw py::type_error("expected the name of a kind");
    if (is("logits")) return Kind::logits;
    if (is("probs")) return Kind::probs;
    return is("scores") ? Kind::scores : Kind::predicted;
}

PyArrayObject* as_array(py::handle object) {
    if (!PyArray_Check(object.ptr())) throw py::type_error("expected a NumPy array");
    return reinterpret_cast<PyArrayObject*>(object.ptr());
}

bool is_table(py::handle object) {
    if (!PyTuple_Check(object.ptr())) return false;
    const Index count = PyTuple_GET_SIZE(object.ptr());
    const auto column = [&](Index k) {
        return reinterpret_cast<PyArrayObject*>(PyTuple_GET_ITEM(object.ptr(), k));
    };
    for (Index k = 0; k < count; ++k) {
        if (!PyArray_CheckExact(column(k)) || PyArray_NDIM(column(k)) != 1 ||
            PyArray_DIM(column(k), 0) != PyArray_DIM(column(0), 0) ||
            PyArray_STRIDE(column(k), 0) != PyArray_STRIDE(column(0), 0) ||
            !PyArray_EquivArrTypes(column(k), column(0))) {
            return false;
        }
    }
    return count >= 2 && count <= kSegment;
}

PyArrayObject* leading_array(py::handle matrix) {
    const bool columns = PyTuple_Check(matrix.ptr()) && PyTuple_GET_SIZE(matrix.ptr()) > 0;
    return as_array(columns ? PyTuple_GET_ITEM(matrix.ptr(), 0) : matrix);
}

Shape::Shape(py::handle array, int class_axis)
    : class_axis_(class_axis), wide_(!fits_float(dtype_of(leading_array(array)))) {
    if (PyTuple_Check(array.ptr()) && class_axis == 1) {
        extents_[dims_++] = PyArray_SIZE(leading_array(array));
        classes_ = PyTuple_GET_SIZE(array.ptr());
        return;
    }
    PyArrayObject* main = as_array(array);
    if (class_axis < kNoAxis || class_axis >= PyArray_NDIM(main))
        throw py::value_error("no such axis");
    for (int axis = 0; axis < PyArray_NDIM(main); ++axis) {
        (axis == class_axis ? classes_ : extents_[dims_++]) = PyArray_DIM(main, axis);
    }
    if (classes_ == 0) throw py::value_error("no classes");
}

Rows Shape::rows() const {
    Rows rows;
    rows.count = 1;
    for (int axis = 0; axis < dims_; ++axis) rows.count *= extents_[axis];
    rows.classes = classes_;
    rows.wide = wide_ || classes_ > kExactInFloat;  // class numbers travel as the compute type
    return rows;
}

View Shape::view(py::handle object, bool with_classes, bool written) const {
    if (object.is_none()) return {};
    PyArrayObject* array = as_array(object);
    View view(PyArray_DATA(array), dtype_of(array));
    view.swapped = PyArray_ISBYTESWAPPED(array);
    const int skipped = with_classes ? class_axis_ : kNoAxis;
    const int dims = PyArray_NDIM(array) - (skipped == kNoAxis ? 0 : 1);
    bool fits = dims == dims_ || (dims < dims_ && !written && skipped == kNoAxis);
    for (int axis = 0; fits && axis < dims_; ++axis) {
        const int source = skipped != kNoAxis && axis >= skipped ? axis + 1 : axis;
        const Index extent = axis < dims ? PyArray_DIM(array, source) : 1;
        fits = extent == extents_[axis] || (extent == 1 && !written);
        view.add_axis(extents_[axis], extent == 1 ? 0 : PyArray_STRIDE(array, source));
    }
    if (fits && skipped != kNoAxis) {
        fits = PyArray_DIM(array, skipped) == classes_;
        view.class_stride = PyArray_STRIDE(array, skipped);
    }
    if (!fits) throw py::value_error("shapes disagree");
    const bool storable =
        PyArray_ISFLOAT(array) || view.dtype == Dtype::bf16 || view.dtype == Dtype::i64;
    if (written && (!storable || view.swapped || !PyArray_ISWRITEABLE(array)))
        throw py::value_error("cannot write to this array");
    return view;
}

View Shape::input_classes(py::handle matrix) {
    if (!PyTuple_Check(matrix.ptr())) return input_matrix(matrix);
    if (!is_table(matrix) || PyTuple_GET_SIZE(matrix.ptr()) != classes_ || class_axis_ != 1 ||
        dims_ != 1)
        throw py::value_error("shapes disagree");
    View table = input(PyTuple_GET_ITEM(matrix.ptr(), 0));
    std::vector<Index>& offsets = column_offsets_.emplace_back(classes_);
    for (Index k = 0; k < classes_; ++k)
        offsets[k] = PyArray_BYTES(as_array(PyTuple_GET_ITEM(matrix.ptr(), k))) - table.data;
    table.column_offsets = offsets.data();
    return table;
}

BoundBatch::BoundBatch(py::handle fields, Tables tables)
    : shape(field(fields, kValues), axis_of(field(fields, kAxis))) {
    const py::handle truth = field(fields, kTruth);
    batch.rows = shape.rows();
    batch.multiclass = !field(fields, kAxis).is_none();
    batch.distribution =
        batch.multiclass && !truth.is_none() &&
        (PyTuple_Check(truth.ptr()) || PyArray_NDIM(as_array(truth)) > shape.dims());
    const auto matrix = [&](py::handle object) {
        return tables == kTables ? shape.input_classes(object) : shape.input_matrix(object);
    };
    batch.rows.wide |= field(fields, kWide).ptr() == Py_True;
    batch.rows.truth = batch.distribution ? matrix(truth) : shape.input(truth);
    batch.rows.weights = shape.input(field(fields, kWeights));
    batch.rows.ignore = number_or_unset(field(fields, kIgnore));
    batch.kind = kind_of(field(fields, kKind));
    batch.values = matrix(field(fields, kValues));
    if (batch.multiclass) batch.rows.note_layout(batch.values);
    batch.complement = shape.input(field(fields, kComplement));
    batch.positive = number_or_unset(field(fields, kPositive));
}

const double* doubles_of(py::handle object, Index size) {
    if (object.is_none()) return nullptr;
    PyArrayObject* array = as_array(object);
    if (PyArray_TYPE(array) != NPY_DOUBLE || !PyArray_ISCARRAY_RO(array) ||
        PyArray_SIZE(array) != size) {
        throw py::value_error("expected a contiguous float64 array of matching size");
    }
    return static_cast<const double*>(PyArray_DATA(array));
}

NewArray::NewArray(Index size, int type, bool zeroed)
    : object(py::reinterpret_steal<py::object>(zeroed ? PyArray_ZEROS(1, &size, type, 0)
                                                      : PyArray_SimpleNew(1, &size, type))) {
    if (!object) throw py::error_already_set();
}

py::tuple to_python(const Totals& totals) {
    static constexpr std::array<const char*, kOperands> kNames{"truth", "predictions", "weights",
                                                               "spread"};
    py::object faults = py::none();
    if (!totals.valid()) {
        faults = py::dict();
        for (int operand = 0; operand < kOperands; ++operand) {
            if (totals.first_bad_row[operand] != Totals::kNoRow)
                faults[kNames[operand]] = totals.first_bad_row[operand];
        }
    }
    const auto& sums = totals.sums;
    return py::make_tuple(faults, totals.weight, totals.fractional_truth, sums[0], sums[1], sums[2],
                          sums[3]);
}

}  // namespace poprisk
