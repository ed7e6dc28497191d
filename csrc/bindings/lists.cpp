// NumPy walks a list twice and asks each item for its dtype. For the plain lists that users pass,
// that would cost many times more than the metric.
#include <span>
#include <vector>

#include "bindings/arrays.hpp"
#include "bindings/topics.hpp"

namespace poprisk {
namespace {

// Copies the items, and returns null unless all have this shape and `read` accepts each.
template <class T, class Read>
T* copy_items(PyObject* list, const Index* shape, const Index* shape_end, T* target, Read read) {
    if (!PyList_CheckExact(list) || PyList_GET_SIZE(list) != *shape) return nullptr;
    for (Index i = 0; i < *shape && target != nullptr; ++i) {
        PyObject* item = PyList_GET_ITEM(list, i);
        if (shape + 1 != shape_end) {
            target = copy_items(item, shape + 1, shape_end, target, read);
        } else if (!read(item, *target++)) {
            return nullptr;
        }
    }
    return target;
}

template <class T, class Read>
py::object array_of(PyObject* list, const std::vector<Index>& shape, int type, Read read) {
    auto array = py::reinterpret_steal<py::object>(
        PyArray_SimpleNew(static_cast<int>(shape.size()), shape.data(), type));
    if (!array) {
        PyErr_Clear();  // a ragged list can promise any size, and NumPy will say what is wrong
        return py::none();
    }
    T* data = static_cast<T*>(PyArray_DATA(as_array(array)));
    const bool copied =
        copy_items(list, shape.data(), shape.data() + shape.size(), data, read) != nullptr;
    return copied ? array : py::none();
}

// Nested lists of only floats, ints, strings or bools as an array; None for anything else.
py::object plain_list(py::handle list) {
    std::vector<Index> shape;
    PyObject* first = list.ptr();
    while (PyList_CheckExact(first) && PyList_GET_SIZE(first) > 0 &&
           shape.size() < View::kMaxDims) {
        shape.push_back(PyList_GET_SIZE(first));
        first = PyList_GET_ITEM(first, 0);
    }
    if (shape.empty()) return py::none();
    if (PyFloat_CheckExact(first)) {
        return array_of<double>(list.ptr(), shape, NPY_DOUBLE, [](PyObject* item, double& value) {
            if (!PyFloat_CheckExact(item)) return false;
            value = PyFloat_AS_DOUBLE(item);
            return true;
        });
    }
    if (PyLong_CheckExact(first)) {
        return array_of<std::int64_t>(list.ptr(), shape, NPY_INT64,
                                      [](PyObject* item, std::int64_t& value) {
                                          if (!PyLong_CheckExact(item)) return false;
                                          int overflow = 0;
                                          value = PyLong_AsLongLongAndOverflow(item, &overflow);
                                          return overflow == 0;
                                      });
    }
    if (PyUnicode_CheckExact(first)) {
        return array_of<PyObject*>(list.ptr(), shape, NPY_OBJECT,
                                   [](PyObject* item, PyObject*& value) {
                                       if (!PyUnicode_CheckExact(item)) return false;
                                       Py_XSETREF(value, Py_NewRef(item));
                                       return true;
                                   });
    }
    if (!PyBool_Check(first)) return py::none();
    return array_of<npy_bool>(list.ptr(), shape, NPY_BOOL, [](PyObject* item, npy_bool& value) {
        value = static_cast<npy_bool>(item == Py_True);
        return PyBool_Check(item) != 0;
    });
}

// Whether two lists hold the very same objects.
bool same_items(const py::list& first, const py::list& second) {
    const auto items = [](const py::list& list) {
        return std::span(PySequence_Fast_ITEMS(list.ptr()), list.size());
    };
    return std::ranges::equal(items(first), items(second));
}

}  // namespace

void register_lists(py::module_& module) {
    module.def("plain_list", &plain_list);
    module.def("same_items", &same_items);
}

}  // namespace poprisk
