// The steps that every call takes with its arguments. In Python they would cost a small call
// more than its kernel does.
#include <span>

#include "bindings/arrays.hpp"
#include "bindings/topics.hpp"

namespace poprisk {
namespace {

// pybind11 would gather the keywords into a dictionary first, so this takes them as Python has
// them.
PyObject* one_of(PyObject* /*module*/, PyObject* const* values, Py_ssize_t positional,
                 PyObject* names) {
    if (positional != 0 || names == nullptr)
        return PyErr_Format(PyExc_TypeError, "expected keywords");
    Index chosen = -1;
    for (Index i = 0; i < PyTuple_GET_SIZE(names); ++i) {
        if (values[i] == Py_None) continue;
        if (chosen >= 0) {
            return PyErr_Format(PyExc_TypeError, "pass %U= or %U=, not both",
                                PyTuple_GET_ITEM(names, chosen), PyTuple_GET_ITEM(names, i));
        }
        chosen = i;
    }
    if (chosen >= 0) return PyTuple_Pack(2, PyTuple_GET_ITEM(names, chosen), values[chosen]);
    const auto separator = py::reinterpret_steal<py::object>(PyUnicode_FromString("=, "));
    const auto listed = py::reinterpret_steal<py::object>(PyUnicode_Join(separator.ptr(), names));
    return listed ? PyErr_Format(PyExc_TypeError, "pass one of %U=", listed.ptr()) : nullptr;
}

// Objects of poprisk._inputs, which live as long as the interpreter.
py::handle batch_class;
py::handle labels_class;
py::handle wrappers;
py::handle bfloat16;

void use_inputs(const py::type& batch, const py::type& labels, py::handle by_type,
                py::handle tagged_half) {
    batch_class = batch.inc_ref();
    labels_class = labels.inc_ref();
    wrappers = by_type.inc_ref();
    bfloat16 = tagged_half.inc_ref();
}

// Empty unless this is a plain array of a type that kernels read.
std::span<const Index> shape_of(py::handle object) {
    if (!PyArray_CheckExact(object.ptr())) return {};
    PyArrayObject* array = as_array(object);
    const int type = PyArray_TYPE(array);
    if (type > NPY_DOUBLE && type != NPY_HALF &&
        reinterpret_cast<PyObject*>(PyArray_DESCR(array)) != bfloat16.ptr())
        return {};
    return {PyArray_DIMS(array), static_cast<std::size_t>(PyArray_NDIM(array))};
}

py::object call(py::handle function, py::handle argument) {
    PyObject* result = PyObject_CallOneArg(function.ptr(), argument.ptr());
    if (result == nullptr) throw py::error_already_set();
    return py::reinterpret_steal<py::object>(result);
}

// Unwraps arguments, for as long as those that have an index have the same one.
class Unwrapper {
public:
    // The array behind `source`, or None if getting it would take work.
    py::object operator()(py::handle source) {
        if (PyArray_CheckExact(source.ptr()) || source.is_none())
            return py::reinterpret_borrow<py::object>(source);
        if (!is_aligned(source)) return py::none();
        return call(wrapper_field(source, 0), source);
    }

private:
    bool is_aligned(py::handle source) {
        const py::handle index_of = wrapper_field(source, 1);
        if (index_of.is_none()) return true;
        const py::object index = call(index_of, source);
        if (!index_) index_ = index;
        static const py::handle equals = PyUnicode_InternFromString("equals");
        return index.is(index_) || call(index.attr(equals), index_).ptr() == Py_True;
    }

    // The table keeps its entries.
    static py::handle wrapper_field(py::handle source, Index field) {
        const py::tuple wrapper = wrappers[py::type::handle_of(source)];
        return PyTuple_GET_ITEM(wrapper.ptr(), field);
    }

    py::object index_;
};

// An instance of a named tuple's class, with None in every field.
class Record {
public:
    Record(py::handle type, Index size) {
        auto* record_type = reinterpret_cast<PyTypeObject*>(type.ptr());
        object = py::reinterpret_steal<py::object>(record_type->tp_alloc(record_type, size));
        if (!object) throw py::error_already_set();
        for (Index i = 0; i < size; ++i) PyTuple_SET_ITEM(object.ptr(), i, Py_NewRef(Py_None));
    }

    void set(Index field, py::handle value) const {
        Py_DECREF(PyTuple_GET_ITEM(object.ptr(), field));
        PyTuple_SET_ITEM(object.ptr(), field, value.inc_ref().ptr());
    }

    py::object object;
};

py::object labels_of(py::handle array, py::handle argument) {
    const Record labels(labels_class, 3);
    labels.set(0, array);
    labels.set(2, argument);
    return labels.object;
}

// The batch of arrays that need no arranging: a vector of truth, against a vector or against rows
// of three or more classes. None for anything else.
py::object plain_batch(py::handle given_truth, py::handle kind, py::handle given_values,
                       py::handle given_weights, py::handle argument) {
    Unwrapper unwrap;
    const py::object truth = unwrap(given_truth);
    const auto rows = shape_of(truth);
    if (rows.size() != 1 || rows[0] == 0) return py::none();
    const py::object values = unwrap(given_values);
    const auto shape = shape_of(values);
    const bool hard = kind_of(kind) == Kind::predicted;  // or means, which have no classes either
    const bool multiclass = !hard && shape.size() == 2 && shape[1] > 2;
    if ((shape.size() != 1 && !multiclass) || shape[0] != rows[0]) return py::none();
    const py::object weights = unwrap(given_weights);
    if (!given_weights.is_none() && !std::ranges::equal(shape_of(weights), rows)) return py::none();
    const Record batch(batch_class, kFields);
    batch.set(kTruth, truth);
    batch.set(kValues, values);
    batch.set(kKind, kind);
    batch.set(kShape, py::make_tuple(rows[0]));
    if (multiclass) batch.set(kAxis, py::int_(1));
    batch.set(kWeights, weights);
    batch.set(kWide, Py_False);
    if (!argument.is_none()) batch.set(kLabels, labels_of(truth, argument));
    if (!argument.is_none() && hard) batch.set(kPredicted, labels_of(values, kind));
    return batch.object;
}

// Room for one result per value, in the input's layout.
py::object new_result(py::handle input, py::handle type) {
    PyArrayObject* first = leading_array(input);
    if (!PyArray_DescrCheck(type.ptr())) throw py::type_error("expected a dtype");
    auto* dtype = reinterpret_cast<PyArray_Descr*>(type.inc_ref().ptr());
    PyObject* result = nullptr;
    if (PyTuple_Check(input.ptr())) {
        const std::array<Index, 2> shape{PyArray_SIZE(first), PyTuple_GET_SIZE(input.ptr())};
        result = PyArray_Empty(2, shape.data(), dtype, 1);
    } else {
        const std::span strides(PyArray_STRIDES(first), PyArray_NDIM(first));
        const bool broadcast = std::ranges::count(strides, 0) != 0;
        result = PyArray_NewLikeArray(first, broadcast ? NPY_CORDER : NPY_KEEPORDER, dtype, 0);
    }
    if (result == nullptr) throw py::error_already_set();
    return py::reinterpret_steal<py::object>(result);
}

}  // namespace

void register_arguments(py::module_& module) {
    static std::array<PyMethodDef, 2> methods{
        {{"one_of", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(&one_of)),
          METH_FASTCALL | METH_KEYWORDS, nullptr}}};
    if (PyModule_AddFunctions(module.ptr(), methods.data()) < 0) throw py::error_already_set();
    module.def("use_inputs", &use_inputs);
    module.def("is_table", &is_table);
    module.def("new_result", &new_result);
    module.def("plain_batch", &plain_batch);
}

}  // namespace poprisk
