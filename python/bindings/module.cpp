#include "bindings.hpp"

namespace ironsand::python {

void bind_errors(nb::module_& module);
void bind_entry_points(nb::module_& module);
void bind_file_watch(nb::module_& module);
void bind_thread_exit(nb::module_& module);
void bind_device(nb::module_& module);
void bind_trace(nb::module_& module);
void bind_program(nb::module_& module);
void bind_timing(nb::module_& module);
void bind_runtime(nb::module_& module);
void bind_tiling(nb::module_& module);
void bind_library(nb::module_& module);
void bind_algorithms(nb::module_& module);
void bind_tolerance(nb::module_& module);
void bind_operators(nb::module_& module);
void bind_user_operators(nb::module_& module);
void bind_handles(nb::module_& module);
void bind_graph(nb::module_& module);
void bind_tuner(nb::module_& module);
void bind_lm(nb::module_& module);
void bind_bundle(nb::module_& module);
void bind_capture(nb::module_& module);
void bind_debug(nb::module_& module);
void bind_mlir(nb::module_& module);
void bind_toolchain(nb::module_& module);
void bind_doctor(nb::module_& module);

}  // namespace ironsand::python

NB_MODULE(_core, module) {
  using namespace ironsand::python;
  module.doc() = "Ironsand's C++ library. Programs use it through `aie` and `iron`.";
  module.def("version", [] { return std::string(IRONSAND_VERSION); });
  // Designs that a module holds at exit are not leaks.
  nb::set_leak_warnings(false);

  bind_errors(module);
  bind_entry_points(module);
  bind_file_watch(module);
  bind_thread_exit(module);
  bind_device(module);
  bind_trace(module);
  bind_program(module);
  bind_timing(module);
  bind_runtime(module);
  bind_tiling(module);
  bind_library(module);
  bind_algorithms(module);
  bind_tolerance(module);
  bind_operators(module);
  bind_user_operators(module);
  bind_handles(module);
  bind_graph(module);
  bind_tuner(module);
  bind_lm(module);
  bind_bundle(module);
  bind_capture(module);
  bind_debug(module);
  bind_mlir(module);
  bind_toolchain(module);
  bind_doctor(module);
}
