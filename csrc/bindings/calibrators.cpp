#include "bindings/topics.hpp"

namespace poprisk {

void register_calibrators(py::module_& /*module*/) {}

}  // namespace poprisk
