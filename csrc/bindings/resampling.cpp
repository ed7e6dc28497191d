#include "bindings/topics.hpp"

namespace poprisk {

void register_resampling(py::module_& /*module*/) {}

}  // namespace poprisk
