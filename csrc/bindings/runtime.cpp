#include "bindings/topics.hpp"
#include "core/isa.hpp"
#include "core/pool.hpp"

namespace poprisk {
namespace {

py::tuple isa_names() {
    py::list names;
    for (const Isa isa : available_isas()) names.append(name_of(isa));
    return {names};
}

void use_named_isa(std::string_view name) {
    for (const Isa isa : available_isas()) {
        if (name_of(isa) == name) return use_isa(isa);
    }
    throw py::value_error("this instruction set is not available");
}

}  // namespace

void register_runtime(py::module_& module) {
    module.def("available_isas", &isa_names);
    module.def("active_isa", [] { return name_of(active_isa()); });
    module.def("use_isa", &use_named_isa);
    module.def("work_alone", &work_alone);
    module.def("thread_count", &thread_count);
    module.def("set_thread_count", &set_thread_count);
}

}  // namespace poprisk
