// pybind11 and NumPy's C interface, set up alike for every file.
#pragma once

#include <pybind11/pybind11.h>

#define NPY_NO_DEPRECATED_API NPY_2_6_API_VERSION
#define NPY_TARGET_VERSION NPY_2_6_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL poprisk_numpy_api
#ifndef POPRISK_IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

namespace poprisk {
namespace py = pybind11;
}  // namespace poprisk
