// One registration per file of bindings.
#pragma once

#include "bindings/python.hpp"

namespace poprisk {

void register_runtime(py::module_& module);
void register_lists(py::module_& module);

void register_numbering(py::module_& module);
void register_arguments(py::module_& module);
void register_transforms(py::module_& module);
void register_losses(py::module_& module);
void register_counting(py::module_& module);
void register_ranking(py::module_& module);
void register_calibration(py::module_& module);
void register_calibrators(py::module_& module);
void register_populations(py::module_& module);
void register_resampling(py::module_& module);
void register_streaming(py::module_& module);

}  // namespace poprisk
