#include "design/tracer/registers.hpp"

#include "core/fail.hpp"
#include "design/registers.hpp"
#include "design/tracer/tracer.hpp"

namespace ironsand {
namespace {

void require_tile(const Trace& trace, int column, int row, Location where) {
  const Device& device = trace.builder().design.device;
  if (!device.contains(column, row)) {
    fail(Kind::placement, where, "{} has no tile ({}, {})", device.name(), column, row);
  }
}

ir::RegisterAddress address_in(Trace& trace, const Register& at, Location where) {
  if (at.buffer) {
    if (at.address >= at.buffer->type().bytes() / 4) {
      fail<IndexError>(Kind::out_of_bounds, where, "word {} is outside buffer '{}' ({})",
                       at.address, at.buffer->name(), at.buffer->type().text());
    }
    return {.offset = at.address * 4, .buffer = trace.builder().id_of(*at.buffer, where)};
  }
  const ir::RegisterAddress address = ir::register_address(at.address, at.column, at.row);
  require_tile(trace, address.column, address.row, where);
  return address;
}

}  // namespace

void write_register(const Register& at, const Operand& value, const std::optional<Operand>& mask,
                    Location where) {
  Trace& trace = Trace::in_sequence("writing a register", where);
  ir::WriteRegister op{address_in(trace, at, where), trace.extent_of(value)};
  if (mask) op.mask = trace.extent_of(*mask);
  trace.emit({op, where});
}

void write_block(const Register& at, std::vector<std::uint32_t> words, Location where) {
  Trace& trace = Trace::in_sequence("writing registers", where);
  trace.emit({ir::WriteBlock{address_in(trace, at, where), std::move(words)}, where});
}

void write_descriptor(const DescriptorFields& fields, Location where) {
  Trace& trace = Trace::in_sequence("writing a descriptor", where);
  trace.emit({ir::write_descriptor(trace.builder().design.device, fields, where), where});
}

void patch_address(std::uint32_t address, int argument, const Operand& offset, Location where) {
  Trace& trace = Trace::in_sequence("patching an address", where);
  if (argument < 0 || argument >= max_host_buffers) {
    reject(where, "a call has buffers 0 to {}, so there is no arg_idx {}", max_host_buffers - 1,
           argument);
  }
  trace.emit(
      {ir::PatchAddress{address_in(trace, {address}, where), argument, trace.extent_of(offset)},
       where});
}

void push_queue(int column, int row, Direction direction, int channel, const Operand& descriptor,
                const Operand& repeats, bool issue_token, Location where) {
  Trace& trace = Trace::in_sequence("queueing a descriptor", where);
  require_tile(trace, column, row, where);
  trace.emit({ir::PushQueue{column, row, direction, channel, trace.extent_of(descriptor),
                            trace.extent_of(repeats), issue_token},
              where});
}

void control_packet(std::uint32_t address, int operation, int stream, std::optional<int> length,
                    std::vector<std::uint32_t> words, Location where) {
  Trace& trace = Trace::in_sequence("sending a control packet", where);
  trace.emit({ir::ControlPacket{address_in(trace, {address}, where), operation, stream, length,
                                std::move(words)},
              where});
}

void reset_core(const Tile& tile, Location where) {
  Trace& trace = Trace::in_sequence("resetting a core", where);
  const ir::TileId id = trace.builder().id_of(tile);
  for (const ir::WriteRegister& write : ir::core_reset(trace.builder().design, id, where))
    trace.emit({write, where});
}

void reset_channel(const Channel& channel, Location where) {
  Trace& trace = Trace::in_sequence("resetting a channel", where);
  const ir::Channel own = trace.builder().channel_of(channel);
  for (const ir::WriteRegister& write : ir::channel_reset(trace.builder().design, own, where))
    trace.emit({write, where});
}

void dialect::create_scratchpad(int bytes, Location where) {
  Trace::in_sequence("creating a scratchpad", where).emit({ir::CreateScratchpad{bytes}, where});
}

void dialect::update_from_scratchpad(const Register& at, int word, int function,
                                     std::uint32_t operand, Location where) {
  Trace& trace = Trace::in_sequence("updating a register", where);
  trace.emit(
      {ir::UpdateFromScratchpad{address_in(trace, at, where), word,
                                static_cast<ir::UpdateFromScratchpad::Function>(function), operand},
       where});
}

}  // namespace ironsand
