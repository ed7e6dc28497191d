// The two steps that every call takes with its arguments. In Python they would cost a small call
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

// Empty unless this is a plain array of a type that kernels read.
std::span<const Index> shape_of(py::handle object) {
    if (!PyArray_CheckExact(object.ptr())) return {};
    PyArrayObject* array = as_array(object);
    const int type = PyArray_TYPE(array);
    if (type > NPY_DOUBLE && type != NPY_HALF) return {};
    return {PyArray_DIMS(array), static_cast<std::size_t>(PyArray_NDIM(array))};
}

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

// The classes of poprisk._inputs, which live as long as the interpreter.
py::handle batch_class;
py::handle labels_class;

void use_classes(const py::type& batch, const py::type& labels) {
    batch_class = batch.inc_ref();
    labels_class = labels.inc_ref();
}

py::object labels_of(py::handle array, py::handle argument) {
    const Record labels(labels_class, 3);
    labels.set(0, array);
    labels.set(2, argument);
    return labels.object;
}

// The batch of arrays that need no arranging: a vector of truth, against a vector or against rows
// of three or more classes. None for anything else.
py::object plain_batch(py::handle truth, py::handle kind, py::handle values, py::handle weights,
                       py::handle argument) {
    const auto rows = shape_of(truth);
    const auto shape = shape_of(values);
    const bool hard = kind_of(kind) == Kind::predicted;  // or means, which have no classes either
    const bool multiclass = !hard && shape.size() == 2 && shape[1] > 2;
    if (rows.size() != 1 || (shape.size() != 1 && !multiclass) || shape[0] != rows[0] ||
        rows[0] == 0 || !(weights.is_none() || std::ranges::equal(shape_of(weights), rows))) {
        return py::none();
    }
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

}  // namespace

void register_arguments(py::module_& module) {
    static std::array<PyMethodDef, 2> methods{
        {{"one_of", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(&one_of)),
          METH_FASTCALL | METH_KEYWORDS, nullptr}}};
    if (PyModule_AddFunctions(module.ptr(), methods.data()) < 0) throw py::error_already_set();
    module.def("use_classes", &use_classes);
    module.def("plain_batch", &plain_batch);
}

}  // namespace poprisk
