// The facts that `ironsand doctor` takes from the library.
// `ironsand._doctor` adds those about Python's packages, and prints them all.

#include "toolchain/doctor.hpp"

#include "bindings.hpp"

namespace ironsand::python {

void bind_doctor(nb::module_& module) {
  using toolchain::SetupCheck;
  nb::class_<SetupCheck>(module, "SetupCheck", "One line of the report of `ironsand doctor`.")
      .def(nb::init<std::string, std::string, std::string, bool>(), "topic"_a, "found"_a,
           "advice"_a = "", "is_problem"_a = false)
      .def_ro("topic", &SetupCheck::topic)
      .def_ro("found", &SetupCheck::found)
      .def_ro("advice", &SetupCheck::advice)
      .def_ro("is_problem", &SetupCheck::is_problem);
  module.def("check_setup", &toolchain::check_setup, nb::call_guard<nb::gil_scoped_release>(),
             "Checks the compiler, the processor's vector instructions and the cache.");
}

}  // namespace ironsand::python
