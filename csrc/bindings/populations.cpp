#include "bindings/topics.hpp"

namespace poprisk {

void register_populations(py::module_& /*module*/) {}

}  // namespace poprisk
