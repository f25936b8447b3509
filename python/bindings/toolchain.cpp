#include <nanobind/stl/map.h>

#include "bindings.hpp"
#include "toolchain/environment.hpp"
#include "toolchain/install_tree.hpp"

namespace ironsand::python {

void bind_toolchain(nb::module_& module) {
  module.def("make_install_tree", [] { return toolchain::make_install_tree().string(); });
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
