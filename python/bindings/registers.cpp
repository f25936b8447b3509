// Registers, switches and the scratchpad, and the facts of a tile that programs ask for.

#include "design/tracer/registers.hpp"

#include <nanobind/stl/map.h>

#include "design/ir.hpp"
#include "ironsand/design/scratchpad.hpp"
#include "ironsand/design/switches.hpp"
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

void bind_switches(nb::module_& module) {
  using Settings = SwitchSettings;
  nb::class_<Settings::Port>(module, "SwitchSide").def(nb::init<std::string, int>());
  nb::class_<Settings::Choice>(module, "SwitchChoice").def(nb::init<int, int>());
  nb::class_<Settings>(module, "SwitchSettings")
      .def(nb::init<bool>())
      .def("connect",
           [](Settings& self, const Settings::Port& source, const Settings::Port& target) {
             self.connections.push_back({source, target, caller()});
           })
      .def("add_rule",
           [](Settings& self, const Settings::Port& source, int mask, int value,
              const Settings::Choice& choice) {
             self.rules.push_back({source, mask, value, choice, caller()});
           })
      .def("add_output",
           [](Settings& self, const Settings::Port& target, std::vector<Settings::Choice> choices,
              bool keep_header) {
             self.outputs.push_back({target, std::move(choices), keep_header, caller()});
           })
      .def("apply", [](const Settings& self, Program& program, const Tile& tile) {
        program.set_switch(tile, self, caller());
      });
}

void bind_scratchpad(nb::module_& module) {
  nb::class_<ScratchpadParameter>(module, "ScratchpadParameter")
      .def(nb::init<std::string, DType>())
      .def("read", [](const ScratchpadParameter& self) { return self.read(caller()); })
      .def("declare", &ScratchpadParameter::declare);
  module.def("sync_scratchpad", [] { sync_scratchpad(caller()); });
  module.def("create_scratchpad", [](int bytes) { dialect::create_scratchpad(bytes, caller()); });
  module.def("update_from_scratchpad",
             [](const Register& at, int word, int function, std::uint32_t operand) {
               dialect::update_from_scratchpad(at, word, function, operand, caller());
             });
}

}  // namespace

void bind_registers(nb::module_& module) {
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
        write_register(at, to_operand(value, where), bits, where);
      },
      "at"_a, "value"_a, "mask"_a.none());
  module.def("write_block",
             [](const Register& at, Words words) { write_block(at, std::move(words), caller()); });
  module.def("write_descriptor", [](const std::map<std::string, std::int64_t>& fields) {
    write_descriptor({fields.begin(), fields.end()}, caller());
  });
  module.def("patch_address", [](std::uint32_t address, int argument, nb::handle offset) {
    patch_address(address, argument, to_operand(offset, caller()), caller());
  });
  module.def("push_queue", [](int column, int row, Direction direction, int channel,
                              nb::handle descriptor, nb::handle repeats, bool issue_token) {
    const Location where = caller();
    push_queue(column, row, direction, channel, to_operand(descriptor, where),
               to_operand(repeats, where), issue_token, where);
  });
  module.def(
      "control_packet",
      [](std::uint32_t address, int operation, int stream, std::optional<int> length, Words words) {
        control_packet(address, operation, stream, length, std::move(words), caller());
      },
      "address"_a, "operation"_a, "stream"_a, "length"_a.none(), "words"_a);
  module.def("reset_core", [](const Tile& tile) { reset_core(tile, caller()); });
  module.def("reset_channel", [](const Channel& channel) { reset_channel(channel, caller()); });
  bind_switches(module);
  bind_scratchpad(module);
}

}  // namespace ironsand::python
