#include "ironsand/device/device.hpp"

#include "bindings.hpp"

namespace ironsand::python {

void bind_device(nb::module_& module) {
  nb::enum_<Architecture>(module, "Architecture")
      .value("AIE2", Architecture::aie2)
      .value("AIE2p", Architecture::aie2p);
  nb::enum_<TileKind>(module, "TileKind")
      .value("core", TileKind::core)
      .value("memory", TileKind::memory)
      .value("shim", TileKind::shim);

  nb::class_<Device>(module, "Device")
      .def("__init__",
           [](Device* self, std::string_view name) {
             new (self) Device(Device::named(name, caller()));
           })
      .def("__init__", [](Device* self, Architecture architecture,
                          int columns) { new (self) Device(architecture, columns, caller()); })
      .def_prop_ro("arch", &Device::architecture)
      .def_prop_ro("cols", &Device::columns)
      .def_prop_ro("rows", [](const Device&) { return Device::rows; })
      .def_prop_ro("name", &Device::name)
      .def("contains", &Device::contains)
      .def_static("kind_of_row", &Device::kind_of_row);

  module.def("attached_device", &attached_device);
  module.def("current_device", &current_device);
  module.def("selected_device", &selected_device);
  module.def("select_device", &select_device, "device"_a.none());
}

}  // namespace ironsand::python
