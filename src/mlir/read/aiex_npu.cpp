// This reads the `aiex.npu` operations, which are close to the device's own instructions. The
// target's spelling gives most numbers as operands, and the older one as attributes.

#include <array>
#include <cstring>

#include "design/dialect.hpp"
#include "design/registers.hpp"
#include "mlir/read/body.hpp"
#include "mlir/spellings.hpp"

namespace ironsand::mlir::reading {
namespace {

/// Reads the numbers with these names, in either spelling, and the rest of the operation.
std::vector<ir::Extent> read_numbers(BodyReader& reader, Statement& op,
                                     std::initializer_list<std::string_view> keys) {
  std::vector<ir::Extent> numbers;
  const bool has_operands = op.is("(");
  if (has_operands) numbers = reader.extents(op.group("("));
  op.read_attributes();
  op.skip_types();
  for (const std::string_view key : keys) {
    if (!has_operands) numbers.push_back({op.required(key).typed_word()});
  }
  if (numbers.size() != keys.size())
    op.refuse(Kind::invalid, "{} takes {}", op.name, fmt::join(keys, ", "));
  return numbers;
}

ir::Extent as_word(const ir::Extent& number) {
  return {static_cast<std::uint32_t>(number.constant), number.value};
}

/// With a `buffer`, the address counts that buffer's words.
ir::RegisterAddress read_place(BodyReader& reader, Statement& op, const ir::Extent& address) {
  if (!address.is_fixed()) op.refuse(Kind::unsupported, "{} to a computed address", op.name);
  const auto word = static_cast<std::uint32_t>(address.constant);
  const auto column = op.small_attribute("column"), row = op.small_attribute("row");
  auto buffer = op.attribute("buffer");
  if (!buffer) return ir::register_address(word, column, row);
  if (word >= 1 << 18) op.refuse(Kind::out_of_bounds, "no buffer has a word {}", word);
  return {.offset = 4 * word, .buffer = Context::find(reader.context.buffers, *buffer, "buffer")};
}

void read_write(BodyReader& reader, Statement& op, bool is_masked) {
  const auto numbers = is_masked ? read_numbers(reader, op, {"address", "value", "mask"})
                                 : read_numbers(reader, op, {"address", "value"});
  ir::WriteRegister write{read_place(reader, op, numbers[0]), as_word(numbers[1])};
  if (is_masked) write.mask = as_word(numbers[2]);
  reader.emit(write);
}

void read_block_write(BodyReader& reader, Statement& op) {
  Cursor at = op.group("(");
  const Tensor data = reader.names.read_as<GlobalData>(at, "the result of memref.get_global").words;
  at.finish();
  op.read_attributes();
  op.skip_types();
  if (!data || size_of(data.dtype()) != 4)
    op.refuse(Kind::invalid, "a block write needs a global of 32-bit words with a value");
  op.source().charge(op.token(), data.bytes() / 16);
  ir::WriteBlock write{read_place(reader, op, {op.required("address").typed_word()}),
                       std::vector<std::uint32_t>(data.elements())};
  std::memcpy(write.words.data(), data.data(), data.bytes());
  reader.emit(std::move(write));
}

void read_descriptor_write(BodyReader& reader, Statement& op) {
  op.read_attributes();
  std::map<std::string, std::int64_t, std::less<>> fields;
  for (auto& [key, value] : op.all_attributes()) fields[key] = value.typed_integer();
  reader.emit(ir::write_descriptor(reader.design.device, fields, op.where));
}

void read_patch(BodyReader& reader, Statement& op) {
  std::optional<ir::Extent> offset;
  if (op.is("(")) {
    Cursor at = op.group("(");
    offset = as_word(reader.extent(at));
    at.expect(":");
    at.number_type();
    at.finish();
  }
  if (op.is("addr")) op.fail(Kind::unsupported, "an address patch of a computed register");
  op.read_attributes();
  if (!offset) offset = {op.required("arg_plus").typed_word()};
  reader.emit(ir::PatchAddress{ir::register_address(op.required("addr").typed_word()),
                               op.required("arg_idx").typed_small(), *offset});
}

void read_push(BodyReader& reader, Statement& op) {
  ir::PushQueue push{};
  Cursor at = op.group("(");
  push.column = at.small();
  at.expect(",");
  push.row = at.small();
  at.expect(",");
  push.direction = read_direction(at);
  at.expect(":");
  push.channel = at.small();
  at.finish();
  const bool has_operands = op.accept("bd_id");
  if (has_operands) {
    push.descriptor = reader.extent(op);
    op.expect("repeat");
    push.repeats = reader.extent(op);
  }
  op.read_attributes();
  op.skip_types();
  if (!has_operands) {
    push.descriptor = {op.required("bd_id").typed_small()};
    push.repeats = {op.small_attribute("repeat_count").value_or(0)};
  }
  push.issue_token = op.flag("issue_token");
  reader.emit(push);
}

/// A `sync` takes one token from the same channel of each tile in a rectangle.
void read_sync(BodyReader& reader, Statement& op) {
  std::vector<int> numbers;
  for (const ir::Extent& number : read_numbers(
           reader, op, {"column", "row", "direction", "channel", "column_num", "row_num"})) {
    if (!number.is_fixed()) op.refuse(Kind::unsupported, "a sync on a computed channel");
    if (number.constant < 0 || number.constant > 255)
      op.refuse(Kind::invalid, "each number of a sync is from 0 to 255, not {}", number.constant);
    numbers.push_back(static_cast<int>(number.constant));
  }
  const Direction direction = numbers[2] == 0 ? Direction::receive : Direction::send;
  for (int column = numbers[0]; column < numbers[0] + numbers[4]; ++column) {
    for (int row = numbers[1]; row < numbers[1] + numbers[5]; ++row) {
      if (!reader.design.device.contains(column, row))
        op.refuse(Kind::placement, "{} has no tile ({}, {})", reader.design.device.name(), column,
                  row);
      reader.emit(
          ir::AwaitToken{{.channel = ir::Channel{reader.context.tile_at(column, row, op.where),
                                                 direction, numbers[3]}}});
    }
  }
}

void read_parameter_write(BodyReader& reader, Statement& op) {
  Cursor at = op.group("(");
  const ir::BufferId buffer = Context::find(reader.context.buffers, at, "buffer");
  at.expect(",");
  const std::int64_t word = at.integer();
  at.expect(",");
  const ir::ValueId value = at.is(TokenKind::value)
                                ? reader.number(at)
                                : reader.constant(DType::i32, at.literal(DType::i32));
  at.finish();
  op.skip_types();
  reader.require_dtype(value, DType::i32, op);
  reader.design.buffers[buffer].is_parameter = true;
  reader.emit(ir::WriteParameter{buffer, word, value});
}

void read_requirement(BodyReader& reader, Statement& op) {
  Cursor at = op.group("(");
  const ir::ValueId condition = reader.number(at);
  at.finish();
  op.read_attributes();
  op.skip_types();
  reader.require_dtype(condition, DType::i1, op);
  reader.emit(ir::Require{condition, op.required("message").string()});
}

/// The dialect's rule gives the fixed part, and the body computes the terms that are not fixed.
ir::Extent memcpy_start(BodyReader& reader, const Statement& op,
                        const std::vector<ir::Extent>& offsets,
                        const std::vector<ir::Level>& dims) {
  std::vector<Operand> fixed_offsets;
  std::vector<TracedDim> fixed_dims;
  ir::Extent computed;
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    const bool is_fixed = offsets[axis].is_fixed() && dims[axis].stride.is_fixed();
    fixed_offsets.emplace_back(is_fixed ? offsets[axis].constant : 0);
    fixed_dims.push_back({1, dims[axis].stride.constant});
    if (!is_fixed)
      computed = reader.combine(
          BinaryOp::add, computed,
          reader.combine(BinaryOp::multiply, offsets[axis], dims[axis].stride, op), op);
  }
  const Operand start = dialect::memcpy_offset(fixed_offsets, fixed_dims, op.where);
  return reader.combine(BinaryOp::add, computed, {std::get<std::int64_t>(start.held)}, op);
}

void read_memcpy(BodyReader& reader, Statement& op) {
  constexpr std::size_t rank = 4;
  Cursor at = op.group("(");
  // Older text starts with a column and a row, which the symbol has replaced.
  while (at.is(TokenKind::number)) {
    at.skip();
    at.expect(",");
  }
  ir::Descriptor descriptor{.where = op.where};
  read_memory(reader, at, descriptor);
  const auto offsets = reader.extents(at.group("[")), sizes = reader.extents(at.group("["));
  auto strides = reader.extents(at.group("["));
  if (strides.size() == rank - 1) strides.push_back({1});
  if (offsets.size() != rank || sizes.size() != rank || strides.size() != rank)
    op.refuse(Kind::invalid, "dma_memcpy_nd takes four offsets, four sizes and four strides");
  if (at.accept(",") && at.accept_key("packet")) descriptor.packet = read_packet(at);
  at.finish();
  op.read_attributes();
  op.skip_types();

  descriptor.length = {1};
  for (std::size_t axis = 0; axis < rank; ++axis) {
    descriptor.dims.push_back({sizes[axis], strides[axis]});
    if (axis > 0)
      descriptor.length = reader.combine(BinaryOp::multiply, descriptor.length, sizes[axis], op);
  }
  descriptor.offset = reader.combine(BinaryOp::add, descriptor.offset,
                                     memcpy_start(reader, op, offsets, descriptor.dims), op);
  descriptor.number = op.required("id").typed_small();
  descriptor.burst_bytes = op.small_attribute("burst_length").value_or(0);
  descriptor.offset_parameter = reader.context.offset_parameter(op);
  for (const char* key : {"d0_zero_before", "d1_zero_before", "d2_zero_before", "d0_zero_after",
                          "d1_zero_after", "d2_zero_after"}) {
    if (op.small_attribute(key).value_or(0) != 0)
      op.refuse(Kind::descriptor, "only a memory tile can pad, and this sets {}", key);
  }
  Cursor symbol = op.required("metadata");
  const ShimTarget channel = reader.context.shim_target(symbol);
  if (!descriptor.packet) descriptor.packet = channel.packet;

  const ir::ValueId task = reader.new_number(DType::index);
  reader.emit(
      ir::ConfigureTask{task,
                        channel.target,
                        {{std::move(descriptor)}, sizes[0]},
                        dialect::memcpy_issues_token(channel.direction, op.flag("issue_token")),
                        /*is_memcpy=*/true});
  reader.emit(ir::StartTask{task});
  reader.emit(ir::FreeTask{task});
}

void read_scratchpad_size(BodyReader& reader, Statement& op) {
  op.read_attributes();
  if (op.small_attribute("usage_type").value_or(0) != 0)
    op.refuse(Kind::unsupported, "a scratchpad that is not a table of words");
  reader.emit(ir::CreateScratchpad{op.required("size").typed_small()});
}

void read_update(BodyReader& reader, Statement& op) {
  auto function = ir::UpdateFromScratchpad::Function::add;
  if (op.accept("<")) {
    function =
        static_cast<ir::UpdateFromScratchpad::Function>(op.choice(scratchpad_function_names));
    op.expect(">");
  }
  op.read_attributes();
  auto operand = op.attribute("func_arg");
  reader.emit(ir::UpdateFromScratchpad{
      read_place(reader, op, {op.required("address").typed_word()}),
      op.required("state_table_idx").typed_small(), function, operand ? operand->typed_word() : 0});
}

}  // namespace

bool loads_always(Statement& op) {
  // The other modes write the configuration out as registers, after a load of an empty device.
  auto mode = op.attribute("expand_mode");
  return mode && mode->typed_integer() != 0;
}

void read_npu(BodyReader& reader, Statement& op) {
  const std::string_view name = op.name.substr(op.name.rfind('.') + 1);
  if (reader.is_core()) op.refuse_unknown();
  if (name == "dma_memcpy_nd") return read_memcpy(reader, op);
  if (name == "write32" || name == "maskwrite32") return read_write(reader, op, name != "write32");
  if (name == "blockwrite") return read_block_write(reader, op);
  if (name == "writebd") return read_descriptor_write(reader, op);
  if (name == "address_patch") return read_patch(reader, op);
  if (name == "push_queue") return read_push(reader, op);
  if (name == "sync") return read_sync(reader, op);
  if (name == "rtp_write") return read_parameter_write(reader, op);
  if (name == "require") return read_requirement(reader, op);
  if (name == "create_scratchpad") return read_scratchpad_size(reader, op);
  if (name == "update_from_scratchpad") return read_update(reader, op);
  if (name == "preempt") {
    // Nothing else ever wants the array, so a point at which it could be taken changes nothing.
    op.read_attributes();
    op.attribute("level");
    return;
  }
  if (name != "dma_wait" && name != "load_pdi") op.refuse_unknown();
  op.read_attributes();
  if (name == "dma_wait") {
    Cursor symbol = op.required("symbol");
    return reader.emit(ir::AwaitToken{reader.context.shim_target(symbol).target});
  }
  auto device = op.attribute("device_ref");
  if (!device)
    op.refuse(Kind::unsupported, "load_pdi of an image that is not a device of this module");
  // The device's compiler fills these in from the device that is named.
  for (const char* key : {"id", "size", "address"}) op.attribute(key);
  reader.emit(ir::LoadDevice{device->symbol(), loads_always(op)});
}

}  // namespace ironsand::mlir::reading
