#include "core/fail.hpp"
#include "ironsand/design/file.hpp"
#include "ironsand/runtime/executable.hpp"
#include "kernels/link.hpp"
#include "machine/schedule/scheduler.hpp"
#include "operand.hpp"

namespace ironsand::python {
namespace {

Argument to_argument(nb::handle object, Location where) {
  if (Tensor tensor; from_python(object, tensor)) {
    if (nb::cast<bool>(object.attr("flags").attr("writeable"))) return tensor;
    return tensor.clone();
  }
  if (const auto number = try_operand(object, where)) {
    if (const auto* integer = std::get_if<std::int64_t>(&number->held)) return *integer;
    if (const auto* real = std::get_if<double>(&number->held)) return *real;
  }
  reject<TypeError>(where, "a design is called with contiguous tensors and numbers, not {}",
                    nb::inst_name(object).c_str());
}

Prediction call_executable(Executable& executable, const nb::sequence& objects) {
  const Location where = caller();
  std::vector<Argument> arguments;
  for (const nb::handle object : objects) arguments.push_back(to_argument(object, where));
  return run_released([&] { return executable.call(arguments, where).predicted_nanoseconds; });
}

}  // namespace

void bind_runtime(nb::module_& module) {
  nb::class_<Executable>(module, "Executable")
      .def("__init__",
           [](Executable* self, const Design& design) {
             run_released([&] { new (self) Executable(design); });
           })
      .def("call", &call_executable)
      .def("is_current", &Executable::is_current)
      .def("reload", &Executable::reload, nb::call_guard<nb::gil_scoped_release>())
      .def_prop_ro("design", &Executable::design, nb::rv_policy::copy);
  module.def("zeros",
             [](const Shape& shape, DType dtype) { return Tensor::zeros({dtype, shape}); });
  module.def("environment_settings", [] {
    const Options options = Options::from_environment();
    return nb::make_tuple(options.threads, options.strict, options.sanitize,
                          options.patience_seconds, static_cast<int>(options.chip));
  });
  module.def("build_kernel", [](const Kernel& kernel, Architecture architecture) {
    return run_released([&] { return build_kernel_library(kernel, architecture); });
  });
  module.def("check_loadable", &check_loadable);
  module.def("check_fits", [](const Design& design) { run_released([&] { check_fits(design); }); });
  module.def("save_design", [](const Design& design, const std::string& path) {
    save_design(design, path, caller());
  });
  module.def("load_design", [](const std::string& path) { return load_design(path, caller()); });

  machine::set_interrupt_check([] {
    const nb::gil_scoped_acquire acquired;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  });
}

}  // namespace ironsand::python
