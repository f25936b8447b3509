// Modules of several configurations, and the sequences that load and run them.

#include "ironsand/design/compose.hpp"

#include <nanobind/stl/variant.h>

#include "design/tracer/tracer.hpp"
#include "operand.hpp"

namespace ironsand::python {

void bind_compose(nb::module_& module) {
  nb::class_<Window>(module, "Window").def(nb::init<Array, std::int64_t, Shape>());
  nb::class_<Configured>(module, "Configured")
      .def("run", [](const Configured& self, const std::string& sequence,
                     const std::vector<RunArgument>& arguments) {
        self.run(sequence, arguments, caller());
      });
  module.def("configure", [](const std::string& device, bool always) {
    return configure(device, {always}, caller());
  });
  module.def("compose", &compose);
  module.def("finish_task_groups", [] {
    const Location where = caller();
    Trace::in_sequence("finishing task groups", where).finish_groups(false, where);
  });
}

}  // namespace ironsand::python
