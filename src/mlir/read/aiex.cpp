// This reads the operations of the `aiex` dialect with which a sequence runs tasks, sets locks and
// loads other devices. Those that start with `aiex.npu.` are in aiex_npu.cpp.

#include "design/registers.hpp"
#include "mlir/read/body.hpp"

namespace ironsand::mlir::reading {
namespace {

/// `(%tile, MM2S, 0)`, and perhaps a packet header.
ShimTarget read_channel(BodyReader& reader, Statement& op) {
  Cursor at = op.group("(");
  const ir::TileId tile = reader.names.tile(at);
  at.expect(",");
  ShimTarget own{{}, read_direction(at)};
  at.expect(",");
  own.target.channel = {tile, own.direction, at.small()};
  if (at.accept(",")) own.packet = read_packet(at);
  at.finish();
  return own;
}

/// The text counts repeats, and the IR counts runs, which is one more.
ir::Extent runs_of_repeats(BodyReader& reader, Statement& op) {
  const ir::Extent repeats = reader.extent(op);
  op.expect(":");
  op.number_type();
  const ir::Binary* made = repeats.is_fixed() ? nullptr : reader.binary_that_made(repeats.value);
  if (made != nullptr && made->op == BinaryOp::subtract &&
      reader.info(made->right).constant.value_or(Scalar{}).integer == 1) {
    reader.absorb(repeats.value);
    return {.value = made->left};
  }
  return reader.combine(BinaryOp::add, repeats, {1}, op);
}

/// Reads the attributes that end a task, and adds it.
ir::ValueId add_task(BodyReader& reader, Statement& op, const ShimTarget& channel,
                     std::vector<ir::Descriptor> chain, std::optional<ir::Extent> runs) {
  op.read_attributes();
  const ir::Extent fixed_runs = {std::int64_t{op.small_attribute("repeat_count").value_or(0)} + 1};
  for (ir::Descriptor& descriptor : chain) {
    if (!descriptor.packet) descriptor.packet = channel.packet;
  }
  const ir::ValueId task = reader.new_number(DType::index);
  reader.emit(ir::ConfigureTask{
      task, channel.target, {std::move(chain), runs.value_or(fixed_runs)}, op.flag("issue_token")});
  reader.bind(op, {task});
  return task;
}

void read_task(BodyReader& reader, Statement& op) {
  const ShimTarget channel =
      op.name.ends_with("_for") ? reader.context.shim_target(op) : read_channel(reader, op);
  const auto runs = op.accept("repeat") ? std::optional(runs_of_repeats(reader, op)) : std::nullopt;
  if (op.is("bd_id")) op.fail(Kind::unsupported, "a task whose bd_id is computed");
  add_task(reader, op, channel, read_task_chain(reader, op.group("{"), op), runs);
}

void read_named_chain(BodyReader& reader, Statement& op) {
  const Function& function = Context::find(reader.context.chains, op, "bd_chain");
  const std::vector<Meaning> arguments = read_arguments(reader, op, function);
  op.skip_types();
  const bool has_symbol = op.name.ends_with("_for");
  op.expect(has_symbol ? "for" : "on");
  const ShimTarget channel = has_symbol ? reader.context.shim_target(op) : read_channel(reader, op);
  std::vector<ir::Descriptor> chain;
  reader.inlined(op, false, [&] {
    bind_arguments(reader, op, function, arguments);
    chain = read_task_chain(reader, *function.body, op);
  });
  reader.emit(ir::StartTask{add_task(reader, op, channel, std::move(chain), std::nullopt)});
}

ir::ValueId read_task_operand(BodyReader& reader, Statement& op) {
  Cursor at = op.group("(");
  const ir::ValueId task = reader.number(at);
  at.finish();
  reader.require_dtype(task, DType::index, op);
  return task;
}

void read_set_lock(BodyReader& reader, Statement& op) {
  Cursor at = op.group("(");
  const ir::LockId lock = reader.names.lock(at);
  at.expect(",");
  reader.emit(ir::SetLock{lock, reader.fixed_small(at)});
  at.finish();
  if (reader.context.bare_locks.contains(lock))
    reader.design.locks[lock].role = ir::Lock::Role::barrier;
}

ir::ResetWrites read_core_reset(BodyReader& reader, Statement& op) {
  Cursor at = op.group("(");
  const ir::TileId tile = reader.names.tile(at);
  at.finish();
  return ir::core_reset(reader.design, tile, op.where);
}

void read_reset(BodyReader& reader, Statement& op) {
  const ir::ResetWrites writes =
      op.name == "aiex.core_reset"
          ? read_core_reset(reader, op)
          : ir::channel_reset(reader.design, *read_channel(reader, op).target.channel, op.where);
  for (const ir::WriteRegister& write : writes) reader.emit(write);
}

void read_configure(BodyReader& reader, Statement& op) {
  const std::string device = op.symbol();
  const Cursor region = op.group("{");
  op.read_attributes();
  reader.emit(ir::LoadDevice{device, loads_always(op)});
  const std::string outer = std::exchange(reader.loaded_device, device);
  reader.inlined(op, false, [&] { read_blocks(reader, region, op); });
  reader.loaded_device = outer;
}

void read_parameter(BodyReader& reader, Statement& op) {
  const int position = Context::find(reader.context.scratchpad, op, "scratchpad parameter");
  op.read_attributes();
  op.expect(":");
  const ir::ValueId value = reader.new_number(op.number_type());
  reader.require_dtype(value, reader.design.scratchpad[position].dtype, op);
  reader.emit(ir::ReadScratchpad{value, position});
  reader.bind(op, {value});
}

void read_run(BodyReader& reader, Statement& op) {
  if (reader.loaded_device.empty())
    op.refuse(Kind::invalid, "aiex.run must stand inside an aiex.configure");
  ir::RunSequence run{reader.loaded_device, op.symbol(), {}};
  op.group("(").each([&](Cursor& at) {
    const Cursor start = at;
    const Meaning meaning = reader.names.read(at);
    if (const auto* part = std::get_if<HostPart>(&meaning)) {
      run.arguments.push_back(
          {part->parameter, part->first_element * size_of(part->type.dtype), part->type});
    } else if (const auto* view = std::get_if<HostView>(&meaning)) {
      run.arguments.push_back({view->parameter, view->first_byte, view->type});
    } else {
      const ir::ValueId value = reader.value_of(meaning, start);
      run.arguments.push_back({value, 0, reader.info(value).type});
    }
  });
  op.skip_types();
  reader.emit(std::move(run));
}

void read_control_packet(BodyReader& reader, Statement& op) {
  op.read_attributes();
  ir::ControlPacket packet{ir::register_address(op.required("address").typed_word()),
                           op.required("opcode").typed_small(),
                           op.required("stream_id").typed_small(), op.small_attribute("length")};
  if (auto data = op.attribute("data")) {
    for (const int word : read_dense_array(*data)) packet.words.push_back(word);
  }
  reader.emit(std::move(packet));
}

}  // namespace

void read_aiex(BodyReader& reader, Statement& op) {
  const std::string_view name = op.name.substr(op.name.find('.') + 1);
  if (name == "read_scratchpad_parameter") return read_parameter(reader, op);
  if (reader.is_core()) op.refuse_unknown();
  if (name == "sync_scratchpad_parameters_from_host") return reader.emit(ir::SyncScratchpad{});
  if (name == "dma_configure_task" || name == "dma_configure_task_for")
    return read_task(reader, op);
  if (name == "dma_start_bd_chain" || name == "dma_start_bd_chain_for")
    return read_named_chain(reader, op);
  if (name == "dma_start_task") return reader.emit(ir::StartTask{read_task_operand(reader, op)});
  if (name == "dma_await_task") return reader.emit(ir::AwaitTask{read_task_operand(reader, op)});
  if (name == "dma_free_task") return reader.emit(ir::FreeTask{read_task_operand(reader, op)});
  if (name == "set_lock") return read_set_lock(reader, op);
  if (name == "core_reset" || name == "dma_channel_reset") return read_reset(reader, op);
  if (name == "configure") return read_configure(reader, op);
  if (name == "run") return read_run(reader, op);
  if (name == "control_packet") return read_control_packet(reader, op);
  op.refuse_unknown();
}

}  // namespace ironsand::mlir::reading
