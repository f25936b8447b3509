// Tiles, what lives on them, and the Program that collects it.

#include "ironsand/design/program.hpp"

#include "compile/passes.hpp"
#include "core/fail.hpp"
#include "design/dialect.hpp"
#include "design/tracer/tracer.hpp"
#include "ironsand/design/file.hpp"
#include "ironsand/export/mlir.hpp"
#include "operand.hpp"

namespace ironsand::python {
namespace {

void call_kernel(const Kernel& kernel, const nb::args& arguments) {
  const Location where = caller();
  std::vector<KernelOperand> operands;
  for (const nb::handle argument : arguments) {
    if (nb::isinstance<Array>(argument)) {
      operands.emplace_back(nb::cast<Array>(argument));
    } else if (nb::isinstance<Buffer>(argument)) {
      operands.emplace_back(nb::cast<Buffer>(argument), where);
    } else if (const auto number = try_operand(argument, where)) {
      operands.emplace_back(*number);
    } else if (const std::size_t i = operands.size();
               arguments.size() == kernel.parameters().size() &&
               (kernel.parameters()[i].is_scalar() || Trace::active() != nullptr)) {
      fail(Kind::signature, where, "argument {} of kernel '{}': expected {}, got {}", i + 1,
           kernel.symbol(), kernel.parameters()[i].is_scalar() ? "scalar" : "an object or a buffer",
           nb::inst_name(argument).c_str());
    } else {
      // The count is wrong, or no worker is being traced, and the call says so.
      operands.emplace_back(0);
    }
  }
  kernel(operands, where);
}

void bind_kernel(nb::module_& module) {
  nb::class_<KernelSource>(module, "KernelSource")
      .def(nb::init<std::string, std::string, std::string, std::vector<std::string>,
                    std::vector<std::string>, std::string>(),
           "file"_a = "", "text"_a = "", "object_file"_a = "",
           "include_dirs"_a = std::vector<std::string>(), "flags"_a = std::vector<std::string>(),
           "symbol_prefix"_a = "")
      .def_ro("file", &KernelSource::file)
      .def_ro("text", &KernelSource::text)
      .def_ro("object_file", &KernelSource::object_file)
      .def_ro("include_dirs", &KernelSource::include_dirs)
      .def_ro("flags", &KernelSource::flags)
      .def_ro("symbol_prefix", &KernelSource::symbol_prefix);
  nb::class_<Kernel>(module, "Kernel")
      .def("__init__",
           [](Kernel* self, const std::string& symbol, const std::vector<Type>& parameters,
              const KernelSource& source) {
             new (self) Kernel(symbol, parameters, source, caller());
           })
      .def_prop_ro("symbol", &Kernel::symbol)
      .def_prop_ro("parameters", &Kernel::parameters)
      .def_prop_ro("source", &Kernel::source)
      .def("__call__", &call_kernel);
}

void bind_tile_resources(nb::module_& module) {
  nb::class_<Tile>(module, "Tile")
      .def(
          "__init__",
          [](Tile* self, TileKind kind, std::optional<int> column, std::optional<int> row,
             std::string_view scheme) {
            const Location where = caller();
            new (self) Tile(Tile(kind, column, row, where)
                                .with_allocation(dialect::allocation_scheme(scheme, where)));
          },
          "kind"_a, "column"_a.none(), "row"_a.none(), "allocation_scheme"_a = "")
      .def_prop_ro("kind", &Tile::kind)
      .def_prop_ro("column", &Tile::column)
      .def_prop_ro("row", &Tile::row)
      .def("is_same", &Tile::operator==);
  nb::class_<Buffer>(module, "Buffer")
      .def(
          "__init__",
          [](Buffer* self, const Type& type, const std::string& name,
             const std::optional<Tensor>& value, const std::optional<Tile>& tile, bool is_parameter,
             std::optional<std::int64_t> address, std::optional<int> bank) {
            new (self)
                Buffer(type, {name, value.value_or(Tensor()), tile, is_parameter, address, bank},
                       caller());
          },
          "type"_a, "name"_a, "initial_value"_a.none(), "tile"_a.none(), "is_parameter"_a,
          "address"_a.none(), "bank"_a = nb::none())
      .def_prop_ro("name", &Buffer::name)
      .def_prop_ro("type", &Buffer::type)
      .def("attach", [](const Buffer& self, const Tile& tile) { self.attach(tile, caller()); })
      .def("array", [](const Buffer& self) { return self.array(caller()); });
  nb::enum_<LockAction>(module, "LockAction", "What `use_lock` does to the count of a lock.")
      .value("Acquire", LockAction::acquire_exact,
             "Waits until the count equals the value, and leaves it so.")
      .value("AcquireGreaterEqual", LockAction::acquire,
             "Waits until the count is at least the value, and subtracts the value.")
      .value("Release", LockAction::release, "Adds the value to the count.");
  nb::class_<Lock>(module, "Lock")
      .def(
          "__init__",
          [](Lock* self, const Tile& tile, const std::string& name, int value,
             std::optional<int> id) { new (self) Lock(tile, {name, value, id}, caller()); },
          "tile"_a, "name"_a, "initial_value"_a, "id"_a.none())
      .def("use", [](const Lock& self, LockAction action,
                     int amount) { self.use(action, amount, caller()); })
      .def("set", [](const Lock& self, int value) { self.set(value, caller()); });
  nb::class_<Barrier>(module, "Barrier")
      .def("__init__", [](Barrier* self) { new (self) Barrier(caller()); })
      .def("wait_for", [](const Barrier& self, int value) { self.wait_for(value, caller()); })
      .def("release", [](const Barrier& self, int value) { self.release(value, caller()); })
      .def("set", [](const Barrier& self, int value) { self.set(value, caller()); });
  bind_kernel(module);
}

void trace_sequence(Program& program, const std::vector<Type>& parameters, const nb::callable& body,
                    bool strict, const std::string& name, Location where) {
  const SequenceBody spread = [&](const std::vector<SequenceArgument>& arguments) {
    nb::list values;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      values.append(parameters[i].is_scalar() ? nb::cast(arguments[i].operator Value())
                                              : nb::cast(arguments[i].operator Array()));
    }
    body(values);
  };
  program.sequence(parameters, spread, {strict, name}, where);
}

}  // namespace

void bind_fifo(nb::module_& module);
void bind_dialect(nb::module_& module);
void bind_registers(nb::module_& module);
void bind_compose(nb::module_& module);

void bind_program(nb::module_& module) {
  bind_tile_resources(module);
  bind_fifo(module);
  bind_dialect(module);
  bind_registers(module);
  bind_compose(module);

  nb::class_<Design>(module, "Design")
      .def_prop_ro("device", &Design::device, nb::rv_policy::move)
      .def_prop_ro("parameters", &Design::parameters)
      .def_prop_ro("kernels", &Design::kernels, nb::rv_policy::move)
      .def_prop_ro("name", [](const Design& self) { return self.ir().name; })
      .def_prop_ro("reconfigures", [](const Design& self) { return self.ir().module != nullptr; })
      .def("digest", &design_digest)
      .def("with_kernel_options",
           [](const Design& self, const std::vector<std::string>& sources,
              const std::vector<std::string>& folders, const std::vector<std::string>& flags) {
             return self.with_kernel_options({sources, folders, flags});
           })
      .def("verify", [](const Design& self) { verify(self.ir()); })
      .def(
          "to_mlir",
          [](const Design& self, bool pin, bool reload) { return to_mlir(self, {pin, reload}); },
          "pin_placement"_a = false, "reload_each_call"_a = false);

  nb::class_<Program>(module, "Program")
      .def("__init__",
           [](Program* self, const Device& device) { new (self) Program(device, caller()); })
      .def(
          "worker",
          [](Program& self, const nb::callable& body, const std::string& name, const Tile& tile,
             bool loop, std::optional<std::int64_t> stack,
             Location where) { self.worker([&] { body(); }, {name, tile, loop, stack}, where); },
          "body"_a, "name"_a, "tile"_a, "loop"_a, "stack_bytes"_a.none(), "where"_a)
      .def("sequence", &trace_sequence)
      .def("limit_cores_per_column",
           [](Program& self, int count) { self.limit_cores_per_column(count, caller()); })
      .def("add", nb::overload_cast<const Tile&>(&Program::add))
      .def("add", nb::overload_cast<const FifoEnd&>(&Program::add))
      .def("add", nb::overload_cast<const Buffer&>(&Program::add))
      .def("add", nb::overload_cast<const Lock&>(&Program::add))
      .def("add", nb::overload_cast<const Kernel&>(&Program::add))
      .def("flow", &Program::flow)
      .def("packet_flow", &Program::packet_flow)
      .def("control_flow", &Program::control_flow, "source"_a, "targets"_a, "packet_id"_a.none(),
           "keep_header"_a, "where"_a)
      .def("free_channel", &Program::free_channel)
      .def("shim_port", &Program::shim_port)
      .def("cascade", &Program::cascade)
      .def("dma",
           [](Program& self, const Channel& channel, const std::vector<Descriptor>& chain, int runs,
              std::int64_t pad_word, Location where) {
             self.dma(channel, chain, {runs, static_cast<std::uint32_t>(pad_word)}, where);
           })
      .def("finish_module", &Program::finish_module);
}

}  // namespace ironsand::python
