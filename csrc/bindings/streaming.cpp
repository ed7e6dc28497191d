#include "bindings/topics.hpp"

namespace poprisk {

void register_streaming(py::module_& /*module*/) {}

}  // namespace poprisk
