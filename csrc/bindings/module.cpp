#define POPRISK_IMPORTS_NUMPY
#include "bindings/topics.hpp"

PYBIND11_MODULE(_core, module) {
    if (PyArray_ImportNumPyAPI() < 0) throw pybind11::error_already_set();
    module.doc() = "The kernels. They report bad rows and leave raising to their callers.";
    poprisk::register_runtime(module);
    poprisk::register_lists(module);

    poprisk::register_numbering(module);
    poprisk::register_arguments(module);
    poprisk::register_transforms(module);
    poprisk::register_losses(module);
    poprisk::register_counting(module);
    poprisk::register_ranking(module);
    poprisk::register_calibration(module);
    poprisk::register_calibrators(module);
    poprisk::register_populations(module);
    poprisk::register_resampling(module);
    poprisk::register_streaming(module);
}
