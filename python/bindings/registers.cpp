// Register operations, and the facts of a tile that programs ask for.

#include "design/tracer/registers.hpp"

#include <nanobind/stl/map.h>

#include "design/ir.hpp"
#include "operand.hpp"

namespace ironsand::python {
namespace {

void bind_tile_facts(nb::module_& module) {
  nb::class_<TileLimits>(module, "TileLimits")
      .def_ro("memory_bytes", &TileLimits::memory_bytes)
      .def_ro("locks", &TileLimits::locks)
      .def_ro("dma_channels", &TileLimits::dma_channels)
      .def_ro("descriptors", &TileLimits::descriptors);
  module.def("limits_of", [](TileKind kind) { return limits_of(kind); });
  module.def("can_reach", [](int column, int row, int owner_column, int owner_row) {
    return ir::can_reach({Device::kind_of_row(row), column, row, {}},
                         {Device::kind_of_row(owner_row), owner_column, owner_row, {}});
  });
}

}  // namespace

void bind_registers(nb::module_& module) {
  using dialect::Register;
  using Words = std::vector<std::uint32_t>;
  bind_tile_facts(module);
  nb::class_<Register>(module, "Register")
      .def(nb::init<std::uint32_t, std::optional<int>, std::optional<int>, std::optional<Buffer>>(),
           "address"_a, "column"_a.none(), "row"_a.none(), "buffer"_a.none());
  module.def(
      "write_register",
      [](const Register& at, nb::handle value, nb::handle mask) {
        const Location where = caller();
        const auto bits = mask.is_none() ? std::nullopt : std::optional(to_operand(mask, where));
        dialect::write_register(at, to_operand(value, where), bits, where);
      },
      "at"_a, "value"_a, "mask"_a.none());
  module.def("write_block", [](const Register& at, Words words) {
    dialect::write_block(at, std::move(words), caller());
  });
  module.def("write_descriptor", [](const std::map<std::string, std::int64_t>& fields) {
    dialect::write_descriptor({fields.begin(), fields.end()}, caller());
  });
  module.def("patch_address", [](std::uint32_t address, int argument, nb::handle offset) {
    dialect::patch_address(address, argument, to_operand(offset, caller()), caller());
  });
  module.def("push_queue", [](int column, int row, Direction direction, int channel,
                              nb::handle descriptor, nb::handle repeats, bool issue_token) {
    const Location where = caller();
    dialect::push_queue(column, row, direction, channel, to_operand(descriptor, where),
                        to_operand(repeats, where), issue_token, where);
  });
  module.def(
      "control_packet",
      [](std::uint32_t address, int operation, int stream, std::optional<int> length, Words words) {
        dialect::control_packet(address, operation, stream, length, std::move(words), caller());
      },
      "address"_a, "operation"_a, "stream"_a, "length"_a.none(), "words"_a);
  module.def("load_device", [](const std::string& name) { dialect::load_device(name, caller()); });
}

}  // namespace ironsand::python
