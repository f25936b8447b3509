#include "ironsand/device/device.hpp"

#include "bindings.hpp"

namespace ironsand::python {

void bind_device(nb::module_& module) {
  nb::enum_<Architecture>(
      module, "Architecture",
      "The generation of a device's cores. `AIE1`, `AIE2ps` and `AIE4` exist only so that programs "
      "can compare with them: no device here has one of those.")
      .value("AIE2", Architecture::aie2, "The cores of NPU1, in Phoenix and Hawk Point.")
      .value("AIE2p", Architecture::aie2p, "The cores of NPU2, in Strix and Krackan.");
  nb::enum_<TileKind>(module, "TileKind")
      .value("core", TileKind::core)
      .value("memory", TileKind::memory)
      .value("shim", TileKind::shim);

  nb::class_<Device>(module, "Device",
                     "An array of tiles, given by its architecture and its number of columns.")
      .def("__init__",
           [](Device* self, std::string_view name) {
             new (self) Device(Device::named(name, caller()));
           })
      .def("__init__", [](Device* self, Architecture architecture,
                          int columns) { new (self) Device(architecture, columns, caller()); })
      .def_prop_ro("arch", &Device::architecture,
                   "The generation of the cores: `AIE2` on NPU1, and `AIE2p` on NPU2.")
      .def_prop_ro("cols", &Device::columns, "How many columns of tiles a design can use.")
      .def_prop_ro(
          "rows", [](const Device&) { return Device::rows; },
          "How many tiles a column has: a shim, a memory tile and four cores.")
      .def_prop_ro("name", &Device::name,
                   "What MLIR calls this device, such as \"npu2\" or \"npu1_1col\".")
      .def("contains", &Device::contains,
           "Takes a column and a row, and returns whether the device has a tile there.")
      .def_static("kind_of_row", &Device::kind_of_row,
                  "Returns the kind of the tiles in a row: shims in row 0, memory tiles in row 1, "
                  "and cores above.");

  module.def("attached_device", &attached_device);
  module.def("current_device", &current_device);
  module.def("selected_device", &selected_device);
  module.def("select_device", &select_device, "device"_a.none());
}

}  // namespace ironsand::python
