#include "mlir/write/transfers.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "design/registers.hpp"

namespace ironsand::mlir {
namespace {

bool has_symbol(const ir::TaskTarget& target) {
  return target.end != ir::none || !target.name.empty();
}

/// `dma_memcpy_nd` has an offset for each dimension, which counts that dimension's strides. This
/// finds four that come to the descriptor's offset, if there are any.
std::optional<std::array<ir::Extent, 4>> memcpy_offsets(const std::vector<ir::Level>& dims,
                                                        const ir::Extent& offset) {
  std::array<ir::Extent, 4> offsets;
  if (offset.is_fixed() && offset.constant == 0) return offsets;
  const auto step = [&](int axis) {
    return dims[axis].stride.is_fixed() ? dims[axis].stride.constant : 0;
  };
  for (int axis = 3; axis >= 0; --axis) {
    if (step(axis) < 1 || (offset.is_fixed() ? offset.constant % step(axis) != 0 : step(axis) != 1))
      continue;
    offsets[axis] = {offset.constant / step(axis), offset.value};
    return offsets;
  }
  if (!offset.is_fixed()) return std::nullopt;
  std::array axes = {0, 1, 2, 3};
  std::ranges::sort(axes, std::greater(), step);
  std::int64_t rest = offset.constant;
  for (const int axis : axes) {
    if (step(axis) < 1) continue;
    offsets[axis] = {rest / step(axis)};
    rest %= step(axis);
  }
  return rest == 0 ? std::optional(offsets) : std::nullopt;
}

std::int64_t offset_operand(const ir::RegisterAddress& at) {
  return at.buffer != ir::none ? at.offset / 4 : at.offset;
}

}  // namespace

void TransferWriter::operator()(const ir::UseLock& op) {
  const Name amount = constant(DType::i32, {.integer = op.amount});
  emit(fmt::format("aie.use_lock({}, {}, {})", declared_.locks[op.lock],
                   lock_action_names[static_cast<int>(op.action)], amount));
}

void TransferWriter::operator()(const ir::WriteParameter& op) {
  const Name word = is_float(dtype_of(op.value))
                        ? emit_value(fmt::format("arith.bitcast {} : f32 to i32", names_[op.value]))
                        : names_[op.value];
  emit(fmt::format("aiex.npu.rtp_write({}, {}, {}) : i32", symbol(design_.buffers[op.buffer].name),
                   op.index, word));
}

void TransferWriter::operator()(const ir::SetLock& op) {
  emit(fmt::format("aiex.set_lock({}, {})", declared_.locks[op.lock], op.value));
}

void TransferWriter::operator()(const ir::ConfigureTask& op) {
  const ir::TaskTarget& target = op.target;
  const Location where = where_;
  Operation task{{names_[op.result] = declared_.printer.new_name()},
                 has_symbol(target) ? "aiex.dma_configure_task_for " + target_symbol(target)
                                    : fmt::format("aiex.dma_configure_task({}, {}, {})",
                                                  declared_.tiles[target.channel->tile],
                                                  direction_text(target.channel->direction),
                                                  target.channel->index)};
  std::vector<std::string> attributes;
  if (op.issue_token) attributes.emplace_back("issue_token = true");
  if (!op.chain.runs.is_fixed()) {
    const Name runs =
        converted(names_[op.chain.runs.value], dtype_of(op.chain.runs.value), DType::i32);
    const Name one = constant(DType::i32, {.integer = 1});
    task.text += fmt::format(" repeat {} : i32",
                             emit_value(fmt::format("arith.subi {}, {} : i32", runs, one)));
  } else if (op.chain.runs.constant > 1) {
    attributes.push_back(fmt::format("repeat_count = {} : i32", op.chain.runs.constant - 1));
  }
  casts_out_ = std::exchange(out_, &task.regions.emplace_back().operations);
  write_chain(op.chain, 0);
  out_ = std::exchange(casts_out_, nullptr);
  task.after_regions = attributes_text(attributes);
  task.where = where;
  out_->push_back(std::move(task));
}

void TransferWriter::operator()(const ir::StartTask& op) {
  emit(fmt::format("aiex.dma_start_task({})", names_[op.task]));
}
void TransferWriter::operator()(const ir::AwaitTask& op) {
  emit(fmt::format("aiex.dma_await_task({})", names_[op.task]));
}
void TransferWriter::operator()(const ir::FreeTask& op) {
  emit(fmt::format("aiex.dma_free_task({})", names_[op.task]));
}

void TransferWriter::operator()(const ir::AwaitToken& op) {
  if (has_symbol(op.target)) {
    emit(fmt::format("aiex.npu.dma_wait {{symbol = {}}}", target_symbol(op.target)));
    return;
  }
  const ir::Channel& channel = *op.target.channel;
  const ir::Tile& tile = design_.tiles[channel.tile];
  if (!tile.is_placed()) {
    fail(Kind::unsupported, where_,
         "MLIR can wait for a channel only by its name or its position; use a shim port, or pin "
         "the placement");
  }
  std::vector<Name> operands;
  for (const int number : {*tile.column, *tile.row, channel.direction == Direction::send ? 1 : 0,
                           channel.index, 1, 1}) {
    operands.push_back(constant(DType::i32, {.integer = number}));
  }
  emit(fmt::format("aiex.npu.sync({}) : i32, i32, i32, i32, i32, i32", fmt::join(operands, ", ")));
}

std::string TransferWriter::target_symbol(const ir::TaskTarget& target) const {
  return symbol(target.end != ir::none ? design_.fifo_of(target.end).name() : target.name);
}

std::string TransferWriter::extent_text(const ir::Extent& extent, DType dtype) {
  if (const auto number = known(extent)) return std::to_string(*number);
  auto* inside = std::exchange(out_, casts_out_ != nullptr ? casts_out_ : out_);
  Name name = converted(names_[extent.value], dtype_of(extent.value), dtype);
  out_ = inside;
  return name;
}

void TransferWriter::write_descriptor(const ir::Descriptor& descriptor) {
  const bool is_host = descriptor.host != ir::none;
  std::string text = fmt::format(
      "aie.dma_bd({} : {}",
      is_host ? names_[descriptor.host] : declared_.buffers[descriptor.buffer],
      is_host ? type_of(descriptor.host) : type_text(design_.buffers[descriptor.buffer].type));
  text += " offset = " + extent_text(descriptor.offset, DType::i32);
  text += " len = " + extent_text(descriptor.length, DType::i32);
  std::vector<std::string> sizes, strides, attributes;
  for (const ir::Level& level : descriptor.dims) {
    sizes.push_back(extent_text(level.size, DType::i64));
    strides.push_back(extent_text(level.stride, DType::i64));
  }
  if (!sizes.empty())
    text += fmt::format(" sizes = [{}] strides = [{}]", fmt::join(sizes, ", "),
                        fmt::join(strides, ", "));
  if (!descriptor.padding.empty()) text += " pad " + padding_text(descriptor.padding);
  if (descriptor.packet)
    attributes.push_back("packet = #aie.packet_info" + packet_text(*descriptor.packet));
  if (descriptor.number) attributes.push_back(i32_attribute("bd_id", *descriptor.number));
  if (descriptor.burst_bytes != 0)
    attributes.push_back(i32_attribute("burst_length", descriptor.burst_bytes));
  add_offset_parameter(descriptor, attributes);
  if (const auto& iteration = descriptor.iteration) {
    attributes.push_back(
        fmt::format("iteration = #aie.bd_iteration<size = {}, stride = {}, current = {}>",
                    iteration->size, iteration->stride, iteration->current));
  }
  if (const auto& use = descriptor.acquire)
    (*this)(ir::UseLock{use->lock, use->exact ? LockAction::acquire_exact : LockAction::acquire,
                        use->amount});
  emit(text + ")" + attributes_text(attributes));
  if (const auto& use = descriptor.release)
    (*this)(ir::UseLock{use->lock, LockAction::release, use->amount});
}

void TransferWriter::write_chain(const ir::Chain& chain, int first_label) {
  for (int i = 0; i < std::ssize(chain.descriptors); ++i) {
    const ir::Descriptor& descriptor = chain.descriptors[i];
    if (first_label + i > 0) emit(fmt::format("^bb{}:", first_label + i));
    if (descriptor.where.known()) where_ = descriptor.where;
    write_descriptor(descriptor);
    emit(descriptor.next == ir::none
             ? "aie.end"
             : fmt::format("aie.next_bd ^bb{}", first_label + descriptor.next));
  }
}

std::size_t TransferWriter::write_memcpy(std::span<const ir::Op> ops) {
  const auto* task = ops.front().as<ir::ConfigureTask>();
  if (task == nullptr || !task->is_memcpy || !has_symbol(task->target) || ops.size() < 2) return 0;
  const auto* start = ops[1].as<ir::StartTask>();
  const ir::Descriptor& descriptor = task->chain.descriptors.front();
  if (start == nullptr || start->task != task->result || descriptor.host == ir::none) return 0;
  std::vector<ir::Level> dims = descriptor.dims;
  if (dims.empty()) dims = {{{1}, {0}}, {{1}, {0}}, {{1}, {0}}, {descriptor.length, {1}}};
  const auto offsets = dims.size() == 4 ? memcpy_offsets(dims, descriptor.offset) : std::nullopt;
  if (!offsets) return 0;

  std::array<std::vector<std::string>, 3> lists;
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    lists[0].push_back(extent_text((*offsets)[axis], DType::i64));
    lists[1].push_back(extent_text(dims[axis].size, DType::i64));
    lists[2].push_back(extent_text(dims[axis].stride, DType::i64));
  }
  std::vector<std::string> attributes = {
      fmt::format("id = {} : i64", descriptor.number.value_or(0)),
      "metadata = " + target_symbol(task->target)};
  if (task->issue_token) attributes.emplace_back("issue_token = true");
  if (descriptor.burst_bytes != 0)
    attributes.push_back(fmt::format("burst_length = {} : i64", descriptor.burst_bytes));
  add_offset_parameter(descriptor, attributes);
  emit(fmt::format("aiex.npu.dma_memcpy_nd({}[{}][{}][{}]{}){} : {}", names_[descriptor.host],
                   fmt::join(lists[0], ", "), fmt::join(lists[1], ", "), fmt::join(lists[2], ", "),
                   descriptor.packet ? ", packet = " + packet_text(*descriptor.packet) : "",
                   attributes_text(attributes), type_of(descriptor.host)));
  const auto* free = ops.size() > 2 ? ops[2].as<ir::FreeTask>() : nullptr;
  return free != nullptr && free->task == task->result ? 3 : 2;
}

std::optional<std::int64_t> TransferWriter::known(const ir::Extent& extent) const {
  if (extent.is_fixed()) return extent.constant;
  const auto& number = info(extent.value).constant;
  return number ? std::optional(number->integer) : std::nullopt;
}

Name TransferWriter::word_operand(const ir::Extent& extent) {
  const auto number = known(extent);
  return number ? constant(DType::i32, {.integer = *number}) : extent_text(extent, DType::i32);
}

std::vector<std::string> TransferWriter::place_attributes(const ir::RegisterAddress& at) const {
  if (at.buffer != ir::none) return {"buffer = " + symbol(design_.buffers[at.buffer].name)};
  return {i32_attribute("column", at.column), i32_attribute("row", at.row)};
}

void TransferWriter::operator()(const ir::WriteRegister& op) {
  const bool is_masked = !op.mask.is_fixed() || static_cast<std::uint32_t>(op.mask.constant) !=
                                                    ir::WriteRegister::all_bits;
  std::vector<Name> operands = {word_operand({offset_operand(op.at)}), word_operand(op.value)};
  if (is_masked) operands.push_back(word_operand(op.mask));
  emit(fmt::format("aiex.npu.{}({}){} : i32, i32{}", is_masked ? "maskwrite32" : "write32",
                   fmt::join(operands, ", "), attributes_text(place_attributes(op.at)),
                   is_masked ? ", i32" : ""));
}

void TransferWriter::operator()(const ir::WriteBlock& op) {
  const std::string type = type_text(array_of<std::int32_t>(std::ssize(op.words)));
  const Name data =
      emit_value(fmt::format("memref.get_global {} : {}", declared_.global_of(op.words), type));
  std::vector<std::string> attributes = place_attributes(op.at);
  attributes.push_back(fmt::format("address = {} : ui32", offset_operand(op.at)));
  emit(fmt::format("aiex.npu.blockwrite({}){} : {}", data, attributes_text(attributes), type));
}

void TransferWriter::operator()(const ir::PatchAddress& op) {
  emit(fmt::format("aiex.npu.address_patch({} : i32){}", word_operand(op.offset),
                   attributes_text({fmt::format("addr = {} : ui32", ir::absolute_address(op.at)),
                                    i32_attribute("arg_idx", op.argument)})));
}

void TransferWriter::operator()(const ir::PushQueue& op) {
  const Name descriptor = word_operand(op.descriptor), repeats = word_operand(op.repeats);
  emit(fmt::format(
      "aiex.npu.push_queue({}, {}, {} : {}) bd_id {} repeat {} {{issue_token = {}}} : i32, i32",
      op.column, op.row, direction_text(op.direction), op.channel, descriptor, repeats,
      op.issue_token));
}

void TransferWriter::operator()(const ir::ControlPacket& op) {
  std::vector<std::string> attributes = {
      fmt::format("address = {} : ui32", ir::absolute_address(op.at)),
      i32_attribute("opcode", op.operation), i32_attribute("stream_id", op.stream)};
  if (op.length) attributes.push_back(i32_attribute("length", *op.length));
  const std::vector<std::int32_t> words(op.words.begin(), op.words.end());
  if (!words.empty())
    attributes.push_back(fmt::format("data = array<i32: {}>", fmt::join(words, ", ")));
  emit("aiex.control_packet" + attributes_text(attributes));
}

void TransferWriter::operator()(const ir::Require& op) {
  emit(fmt::format("aiex.npu.require({}) {{message = {}}} : i1", names_[op.condition],
                   string_text(op.message)));
}

void TransferWriter::operator()(const ir::LoadDevice& op) {
  std::vector<std::string> attributes = {"device_ref = " + symbol(op.name)};
  if (op.always) attributes.push_back(i32_attribute("expand_mode", 1));
  emit("aiex.npu.load_pdi" + attributes_text(attributes));
}

void TransferWriter::operator()(const ir::ReadScratchpad& op) {
  define(op.result, fmt::format("aiex.read_scratchpad_parameter {} : {}",
                                symbol(design_.scratchpad[op.parameter].name), type_of(op.result)));
}

void TransferWriter::operator()(const ir::SyncScratchpad& /*op*/) {
  emit("aiex.sync_scratchpad_parameters_from_host");
}

void TransferWriter::operator()(const ir::CreateScratchpad& op) {
  emit(fmt::format("aiex.npu.create_scratchpad {{size = {} : ui32}}", op.bytes));
}

void TransferWriter::operator()(const ir::UpdateFromScratchpad& op) {
  std::vector<std::string> attributes = place_attributes(op.at);
  attributes.push_back(fmt::format("address = {} : ui32", offset_operand(op.at)));
  attributes.push_back(fmt::format("func_arg = {} : ui32", op.operand));
  attributes.push_back(fmt::format("state_table_idx = {} : ui8", op.word));
  emit(fmt::format("aiex.npu.update_from_scratchpad<{}>{}",
                   scratchpad_function_names[static_cast<int>(op.function)],
                   attributes_text(attributes)));
}

void TransferWriter::add_offset_parameter(const ir::Descriptor& descriptor,
                                          std::vector<std::string>& attributes) const {
  if (descriptor.offset_parameter != ir::none)
    attributes.push_back("offset_parameter = " +
                         symbol(design_.scratchpad[descriptor.offset_parameter].name));
}

/// MLIR runs a sequence only inside the `aiex.configure` that loads its device.
void TransferWriter::operator()(const ir::RunSequence& op) {
  std::vector<std::string> arguments, types;
  for (const ir::RunSequence::Argument& argument : op.arguments) {
    const Type& whole = info(argument.value).type;
    const std::int64_t offset = argument.byte_offset / size_of(whole.dtype);
    const Type& part = argument.type;
    types.push_back(type_text(part));
    arguments.push_back(whole.is_scalar() ? as_declared(argument.value) : names_[argument.value]);
    if (offset == 0 && part == whole) continue;
    if (whole.dtype == DType::i8 && part.dtype != DType::i8) {
      const Name shift = constant(DType::index, {.integer = offset});
      arguments.back() = emit_value(fmt::format("memref.view {}[{}][] : {} to {}", arguments.back(),
                                                shift, type_text(whole), types.back()));
      continue;
    }
    const std::string strides = fmt::format("{}", fmt::join(ir::dense_strides(part.shape), ", "));
    if (offset != 0)
      types.back().insert(types.back().size() - 1,
                          fmt::format(", strided<[{}], offset: {}>", strides, offset));
    arguments.back() = emit_value(fmt::format(
        "memref.reinterpret_cast {} to offset: [{}], sizes: [{}], strides: [{}] : {} to {}",
        arguments.back(), offset, fmt::join(part.shape, ", "), strides, type_text(whole),
        types.back()));
  }
  emit(fmt::format("aiex.run {}({}) : ({})", symbol(op.sequence), fmt::join(arguments, ", "),
                   fmt::join(types, ", ")));
}

}  // namespace ironsand::mlir
