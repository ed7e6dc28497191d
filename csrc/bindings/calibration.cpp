#include "bindings/topics.hpp"

namespace poprisk {

void register_calibration(py::module_& /*module*/) {}

}  // namespace poprisk
