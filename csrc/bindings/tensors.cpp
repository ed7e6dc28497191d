// A tensor's memory as a NumPy array. PyTorch's own conversion takes longer than a small call's
// kernel, and refuses bfloat16.
#include <bit>

#include "bindings/arrays.hpp"
#include "bindings/topics.hpp"

namespace poprisk {
namespace {

// These two have the layout that DLPack 1 fixes.
struct Tensor {
    char* data;
    std::int32_t device_type;
    std::int32_t device;
    std::int32_t dims;
    std::uint8_t type_code;
    std::uint8_t bits;
    std::uint16_t lanes;
    const std::int64_t* shape;
    const std::int64_t* strides;
    std::uint64_t byte_offset;
};

struct TensorExchange {
    std::uint32_t major_version;
    std::uint32_t minor_version;
    std::array<void*, 4> unused;
    int (*describe)(void* tensor, Tensor* description);
};

constexpr int kCpu = 1;
constexpr int kBfloatCode = 4;

NPY_TYPES type_of(const Tensor& tensor) {
    // By DLPack's code (integer, unsigned, float), then by size.
    constexpr std::array kByCode{std::array{NPY_INT8, NPY_INT16, NPY_INT32, NPY_INT64},
                                 std::array{NPY_UINT8, NPY_UINT16, NPY_UINT32, NPY_UINT64},
                                 std::array{NPY_NOTYPE, NPY_HALF, NPY_FLOAT, NPY_DOUBLE}};
    constexpr int kBoolCode = 6;
    if (tensor.type_code == kBoolCode) return NPY_BOOL;
    const auto size = static_cast<unsigned>(std::countr_zero(tensor.bits) - 3);
    return tensor.type_code < kByCode.size() && size < 4 ? kByCode[tensor.type_code][size]
                                                         : NPY_NOTYPE;
}

// None unless the tensor is dense, in main memory and of a type that kernels read.
py::object tensor_view(py::handle capsule, py::handle bfloat16, py::handle source) {
    const auto* exchange = static_cast<const TensorExchange*>(
        PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
    Tensor tensor{};
    if (exchange == nullptr || exchange->major_version != 1 || exchange->describe == nullptr ||
        exchange->describe(source.ptr(), &tensor) != 0) {
        PyErr_Clear();  // the library's own conversion will say what is wrong
        return py::none();
    }
    const bool is_bfloat16 = tensor.type_code == kBfloatCode && tensor.bits == 16;
    if (tensor.device_type != kCpu || tensor.data == nullptr || tensor.lanes != 1 ||
        tensor.dims > View::kMaxDims || (!is_bfloat16 && type_of(tensor) == NPY_NOTYPE)) {
        return py::none();
    }
    std::array<Index, View::kMaxDims> shape{};
    std::array<Index, View::kMaxDims> strides{};
    for (int axis = 0; axis < tensor.dims; ++axis) {
        shape[axis] = tensor.shape[axis];
        strides[axis] = tensor.strides[axis] * (tensor.bits / 8);
    }
    auto* dtype = is_bfloat16 ? reinterpret_cast<PyArray_Descr*>(bfloat16.inc_ref().ptr())
                              : PyArray_DescrFromType(type_of(tensor));
    auto array = py::reinterpret_steal<py::object>(
        PyArray_NewFromDescr(&PyArray_Type, dtype, tensor.dims, shape.data(), strides.data(),
                             tensor.data + tensor.byte_offset, NPY_ARRAY_WRITEABLE, nullptr));
    if (!array || PyArray_SetBaseObject(as_array(array), source.inc_ref().ptr()) < 0)
        throw py::error_already_set();
    return array;
}

}  // namespace

void register_tensors(py::module_& module) { module.def("tensor_view", &tensor_view); }

}  // namespace poprisk
