#include "ironsand/export/mlir.hpp"

#include "bindings.hpp"
#include "ironsand/design/read_mlir.hpp"

namespace ironsand::python {

void bind_mlir(nb::module_& module) {
  nb::class_<Module>(module, "Module",
                     "Named configurations of a device, each with named sequences.")
      .def("devices", &Module::devices)
      .def(
          "sequences",
          [](const Module& self, std::string_view device) {
            return self.sequences(device, caller());
          },
          "device"_a = "")
      .def(
          "design",
          [](const Module& self, std::string_view device, std::string_view sequence) {
            return self.design(device, sequence, caller());
          },
          "device"_a = "", "sequence"_a = "")
      .def(
          "to_mlir",
          [](const Module& self, bool pin, bool locations) {
            return to_mlir(self, {.pin_placement = pin, .locations = locations});
          },
          "pin_placement"_a = false, "locations"_a = false);

  module.def("array_parameters", [](const Design& design) {
    std::vector<bool> are_arrays;
    for (const Type& type : design.parameters()) are_arrays.push_back(!type.is_scalar());
    return are_arrays;
  });
  module.def(
      "read_mlir",
      [](std::string_view text, std::string file, std::vector<Kernel> kernels) {
        return read_mlir(text, {std::move(file), std::move(kernels)});
      },
      "text"_a, "file"_a = MlirReadOptions().file, "kernels"_a = std::vector<Kernel>());
  module.def(
      "read_mlir_file",
      [](const std::string& path, const std::vector<Kernel>& kernels) {
        return read_mlir_file(path, kernels, caller());
      },
      "path"_a, "kernels"_a = std::vector<Kernel>());
}

}  // namespace ironsand::python
