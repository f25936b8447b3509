#include <nanobind/stl/shared_ptr.h>

#include "core/fail.hpp"
#include "ironsand/design/file.hpp"
#include "ironsand/runtime/executable.hpp"
#include "kernels/link.hpp"
#include "machine/schedule/scheduler.hpp"
#include "operand.hpp"
#include "runtime/context_cache.hpp"
#include "runtime/instructions.hpp"
#include "runtime/sent_bytes.hpp"

namespace ironsand::python {
namespace {

/// A read-only array, and the copy that the design gets in its place.
struct ReadOnlyArgument {
  std::size_t position;
  Tensor given, copy;
};

Argument to_number(nb::handle object, std::size_t position, Location where) {
  if (const auto number = try_operand(object, where)) {
    if (const auto* integer = std::get_if<std::int64_t>(&number->held)) return *integer;
    if (const auto* real = std::get_if<double>(&number->held)) return *real;
  }
  if (nb::hasattr(object, "__array_interface__")) {
    reject<TypeError>(
        where,
        "argument {} of a design is an array that a device cannot address; it must be "
        "contiguous, in C order, and of numbers in the native byte order",
        position + 1);
  }
  reject<TypeError>(where,
                    "argument {} of a design must be a contiguous tensor or a number, not {}",
                    position + 1, nb::inst_name(object).c_str());
}

Prediction call_executable(Executable& executable, const nb::sequence& objects) {
  const Location where = caller();
  std::vector<Argument> arguments;
  std::vector<ReadOnlyArgument> read_only;
  for (const nb::handle object : objects) {
    if (Tensor tensor; !from_python(object, tensor)) {
      arguments.push_back(to_number(object, arguments.size(), where));
    } else if (nb::cast<bool>(object.attr("flags").attr("writeable"))) {
      arguments.emplace_back(std::move(tensor));
    } else {
      read_only.push_back({arguments.size(), tensor, tensor.clone()});
      arguments.emplace_back(read_only.back().copy);
    }
  }
  return run_released([&] {
    Prediction prediction = executable.call(arguments, where).predicted_nanoseconds;
    for (const auto& [position, given, copy] : read_only) {
      if (given == copy) continue;
      reject(where, "argument {} is a read-only array, and the design writes it", position + 1);
    }
    return prediction;
  });
}

void bind_context_cache(nb::module_& module) {
  nb::class_<ContextCache>(module, "ContextCache")
      .def(nb::init<>())
      .def("load",
           [](ContextCache& self, const std::string& name, const Design& design) {
             if (auto found = self.find(name)) return found;
             check_loadable(design);
             return run_released([&] { return self.load(name, design); });
           })
      .def("load_files",
           [](ContextCache& self, const std::string& configuration, const std::string& instructions,
              const std::string& kernel) {
             const Location where = caller();
             const nb::gil_scoped_release released;
             return self.load_files(configuration, instructions, kernel, where);
           })
      .def("unload_file",
           [](ContextCache& self, const std::string& path) { self.unload_file(path); })
      .def("clear", &ContextCache::clear);
}

void bind_built_files(nb::module_& module) {
  using enum Artifact::Kind;
  module.def("write_xclbin", [](const Design& design, const std::string& path) {
    write_artifact({xclbin, {{"MLIR_AIE", design}}}, path, caller());
  });
  module.def("write_instructions", [](const Design& design, const std::string& path) {
    write_words(sequence_instructions(design), path, caller());
  });
  module.def("write_instruction_elf", [](const Design& design, const std::string& path) {
    write_artifact({.kind = instruction_elf, .instructions = sequence_instructions(design)}, path,
                   caller());
  });
  module.def("write_full_elf", [](const Design& design, const std::string& path) {
    write_artifact(full_elf_of(design), path, caller());
  });
  module.def("read_instructions",
             [](const std::string& path) { return read_instructions(path, caller()); });
  module.def("with_kernel_sources", [](const Design& design) {
    return run_released([&] { return with_kernel_sources(design); });
  });
  module.def("scratchpad_table", &scratchpad_table);
}

void bind_sent_bytes(nb::module_& module) {
  nb::class_<SentBytes>(module, "SentBytes")
      .def(nb::init<Tensor>())
      .def("mark_written", &SentBytes::mark_written)
      .def("send_marked", &SentBytes::send_marked)
      .def("send", &SentBytes::send)
      .def("check", [](const SentBytes& self, const Executable& executable, int position,
                       const Tensor& argument) {
        self.check(executable.design(), position, argument, caller());
      });
  module.def("is_sanitizing", [] { return Options::from_environment().sanitize; });
}

}  // namespace

void bind_runtime(nb::module_& module) {
  nb::class_<Executable>(module, "Executable")
      .def("__init__",
           [](Executable* self, const Design& design) {
             run_released([&] { new (self) Executable(design); });
           })
      .def("call", &call_executable)
      .def("set_parameter",
           [](Executable& self, const std::string& name, double value) {
             const Location where = caller();
             run_released([&] { self.set_parameter(name, value, where); });
           })
      .def("reload", &Executable::reload, nb::call_guard<nb::gil_scoped_release>())
      .def_prop_ro("design", &Executable::design, nb::rv_policy::copy);
  module.def("zeros",
             [](const Shape& shape, DType dtype) { return Tensor::zeros({dtype, shape}); });
  bind_context_cache(module);
  bind_built_files(module);
  bind_sent_bytes(module);
  module.def("build_kernel", [](const Kernel& kernel, Architecture architecture) {
    return run_released([&] { return build_kernel_library(kernel, architecture); });
  });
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
