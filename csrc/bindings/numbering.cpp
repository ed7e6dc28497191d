#include "bindings/arrays.hpp"
#include "bindings/topics.hpp"
#include "core/arrow.hpp"

namespace poprisk {
namespace {

// A string by its characters. Any other object goes by its address, and Python then has few left
// to compare by value.
Text text_of(PyObject* const& object) {
    if (object == nullptr || !PyUnicode_CheckExact(object) || !PyUnicode_IS_COMPACT(object))
        return {reinterpret_cast<const char*>(&object), sizeof(void*), 0};
    const Index width = PyUnicode_KIND(object);
    return {static_cast<const char*>(PyUnicode_DATA(object)), PyUnicode_GET_LENGTH(object) * width,
            width};
}

py::tuple number_values(py::handle values) {
    PyArrayObject* array = as_array(values);
    if (!PyArray_IS_C_CONTIGUOUS(array)) throw py::value_error("expected a contiguous array");
    const Index count = PyArray_SIZE(array);
    const NewArray codes(count, NPY_INT32);
    auto* numbers = codes.data<std::int32_t>();
    std::vector<Index> first;
    if (PyArray_ISOBJECT(array) && PyArray_ISALIGNED(array)) {
        // This thread keeps the GIL, so the objects stay while others read them.
        const auto* objects = static_cast<PyObject* const*>(PyArray_DATA(array));
        const auto read = [=](Index begin, Index size, Text* texts) {
            for (Index i = 0; i < size; ++i) texts[i] = text_of(objects[begin + i]);
        };
        first = number_texts(read, count, numbers);
    } else {
        const py::gil_scoped_release release;
        first = number_items(PyArray_BYTES(array), PyArray_ITEMSIZE(array), count, numbers);
    }
    const NewArray positions(std::ssize(first), NPY_INTP);
    std::ranges::copy(first, positions.data<Index>());
    return py::make_tuple(codes.object, positions.object);
}

py::tuple number_strings(py::handle capsule) {
    auto* stream =
        static_cast<ArrowStream*>(PyCapsule_GetPointer(capsule.ptr(), "arrow_array_stream"));
    if (stream == nullptr) throw py::error_already_set();
    const ArrowStrings strings(*stream);
    const NewArray codes(strings.size(), NPY_INT32);
    auto* numbers = codes.data<std::int32_t>();
    const auto read = [&](Index begin, Index size, Text* texts) {
        strings.read(begin, size, texts);
    };
    std::vector<Index> first;
    {
        const py::gil_scoped_release release;
        first = number_texts(read, strings.size(), numbers);
    }
    py::list names;
    for (const Index row : first) {
        Text text{};
        read(row, 1, &text);
        names.append(text.tag == ArrowStrings::kNull ? py::object(py::none())
                                                     : py::str(text.data, text.size));
    }
    return py::make_tuple(codes.object, names);
}

}  // namespace

void register_numbering(py::module_& module) {
    module.def("number_values", &number_values);
    module.def("number_strings", &number_strings);
}

}  // namespace poprisk
