// Descriptors, tasks, and the rules of the `aie` and `aiex` dialects.

#include "design/dialect.hpp"

#include "core/fail.hpp"
#include "design/tracer/chain.hpp"
#include "design/tracer/event_trace.hpp"
#include "operand.hpp"

namespace ironsand::python {
namespace {

Descriptor new_descriptor(nb::handle memory, const TransferPattern& pattern) {
  if (nb::isinstance<Buffer>(memory)) {
    return {.memory = nb::cast<Buffer>(memory), .pattern = pattern, .where = caller()};
  }
  if (!nb::isinstance<Array>(memory)) {
    reject<TypeError>(caller(), "a descriptor moves a buffer or a tensor of the sequence, not {}",
                      nb::inst_name(memory).c_str());
  }
  return {.memory = nb::cast<Array>(memory), .pattern = pattern, .where = caller()};
}

TaskTarget to_task_target(nb::handle target) {
  return nb::isinstance<Channel>(target) ? TaskTarget(nb::cast<Channel>(target))
                                         : TaskTarget(nb::cast<std::string>(target));
}

void bind_descriptors(nb::module_& module) {
  nb::enum_<Direction>(module, "DMAChannelDir",
                       "Whether a DMA channel receives from a stream or sends to one.",
                       nb::is_arithmetic())
      .value("S2MM", Direction::receive, "The channel receives from a stream and writes to memory.")
      .value("MM2S", Direction::send, "The channel reads from memory and sends to a stream.");
  nb::class_<Port>(module, "Port")
      .def("__init__", [](Port* self, const Tile& tile, int channel, bool is_core) {
        new (self) Port{tile, channel, is_core ? PortKind::core : PortKind::dma};
      });
  nb::class_<SwitchPort>(module, "SwitchPort").def(nb::init<Tile, std::string, int>());
  nb::class_<Channel>(module, "Channel").def(nb::init<Tile, Direction, int>());
  nb::class_<LockUse>(module, "LockUse").def(nb::init<Lock, int, bool>());
  nb::class_<Iteration>(module, "Iteration")
      .def(nb::init<std::int64_t, std::int64_t, std::int64_t>());
  nb::class_<Descriptor>(module, "Descriptor")
      .def("__init__",
           [](Descriptor* self, nb::handle memory, const TransferPattern& pattern) {
             new (self) Descriptor(new_descriptor(memory, pattern));
           })
      .def_rw("acquire", &Descriptor::acquire)
      .def_rw("release", &Descriptor::release)
      .def_rw("next", &Descriptor::next)
      .def_rw("padding", &Descriptor::padding)
      .def_rw("iteration", &Descriptor::iteration)
      .def_rw("packet", &Descriptor::packet)
      .def_rw("number", &Descriptor::number)
      .def_rw("burst_bytes", &Descriptor::burst_bytes)
      .def_rw("offset_parameter", &Descriptor::offset_parameter);
}

void bind_tasks(nb::module_& module) {
  module.def("configure_task", [](nb::handle target, const std::vector<Descriptor>& chain,
                                  nb::handle runs, bool issue_token) {
    return configure_task(to_task_target(target), chain,
                          {.runs = to_operand(runs, caller()), .issue_token = issue_token},
                          caller());
  });
  module.def("configure_single_task",
             [](nb::handle target, const Descriptor& descriptor, bool issue_token) {
               const Operand runs = descriptor.pattern ? runs_of(*descriptor.pattern) : 1;
               return configure_task(to_task_target(target), {descriptor},
                                     {.runs = runs, .issue_token = issue_token}, caller());
             });
  module.def("queue_transfer",
             [](nb::handle target, const Array& host, const TransferOptions& options) {
               return queue_transfer(to_task_target(target), host, options, caller());
             });
  module.def("await_token",
             [](nb::handle target) { await_token(to_task_target(target), caller()); });
  module.def("dma_memcpy_nd", [](const std::string& name, const Descriptor& descriptor,
                                 nb::handle offsets, bool issue_token) {
    const Location where = caller();
    dialect::dma_memcpy_nd(name, descriptor, to_operands(offsets, where), issue_token, where);
  });
}

}  // namespace

void bind_dialect(nb::module_& module) {
  bind_descriptors(module);
  bind_tasks(module);
  module.def("set_stream_ends", &dialect::set_stream_ends);
  module.def("set_delegate", &dialect::set_delegate);
  module.def("set_channel", &dialect::set_channel);
  module.def("set_pad_word", &dialect::set_pad_word);
  module.def("let_grow", &dialect::let_grow);
  module.def("declare_parameter",
             [](const Buffer& buffer) { dialect::declare_parameter(buffer, caller()); });
  module.def("buffer_named", [](const std::string& name) {
    const Location where = caller();
    return Trace::current("naming a buffer", where).builder().buffer_named(name, where);
  });
  module.def("set_trace_buffer", [](std::int64_t bytes, int column, bool reuse) {
    set_trace_buffer({.bytes = bytes, .egress_column = column, .reuse_output_buffer = reuse},
                     caller());
  });
  module.def("start_trace_unit",
             [](const Tile& tile, bool of_memory, std::vector<TraceEvent> events) {
               start_trace_unit(tile, of_memory, std::move(events), caller());
             });
  using dialect::Region;
  nb::class_<Region>(module, "DmaRegion")
      .def(nb::init<>())
      .def("add_block", &Region::add_block)
      .def("set_descriptor",
           [](Region& self, int block, const Descriptor& descriptor) {
             self.set_descriptor(block, descriptor, caller());
           })
      .def("use_lock", [](Region& self, int block, const Lock& lock, LockAction action,
                          int amount) { self.use_lock(block, lock, action, amount, caller()); })
      .def("set_packet", &Region::set_packet)
      .def("set_next", &Region::set_next, "block"_a, "next"_a.none())
      .def("chain", &Region::chain);
}

}  // namespace ironsand::python
