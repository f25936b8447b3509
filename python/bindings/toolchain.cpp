#include <nanobind/stl/map.h>

#include "bindings.hpp"
#include "design/ir.hpp"
#include "toolchain/environment.hpp"
#include "toolchain/install_tree.hpp"

namespace ironsand::python {

void bind_toolchain(nb::module_& module) {
  module.def("make_install_tree", [] { return toolchain::make_install_tree().string(); });
  // A kernel that names one of the files, by whatever folder, is looked for there.
  module.def("with_object_files", [](const Design& design, const std::vector<std::string>& files) {
    auto changed = std::make_shared<ir::Design>(design.ir());
    for (Kernel& kernel : changed->kernels) {
      KernelSource source = kernel.source();
      for (const std::filesystem::path file : files) {
        if (file.filename() == std::filesystem::path(source.object_file).filename())
          source.object_file = absolute(file);
      }
      kernel = {kernel.symbol(), kernel.parameters(), std::move(source), kernel.where()};
    }
    return Design(std::move(changed));
  });
  module.def(
      "make_environment",
      [](const std::string& device, const std::string& python) {
        return toolchain::make_environment(
            device.empty() ? attached_device() : Device::named(device, Location::unknown()),
            python);
      },
      "device"_a, "python"_a);
}

}  // namespace ironsand::python
