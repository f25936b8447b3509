#include "design/dialect.hpp"

#include "core/fail.hpp"
#include "design/tracer/chain.hpp"

namespace ironsand::dialect {
namespace {

const std::int64_t* fixed_number(const Operand& operand) {
  return std::get_if<std::int64_t>(&operand.held);
}

/// A sum or product of offsets, which is traced only if one side is.
Operand combine(BinaryOp op, const Operand& left, const Operand& right, Location where) {
  const std::int64_t *a = fixed_number(left), *b = fixed_number(right);
  if (a == nullptr || b == nullptr) {
    return {apply(op, {cast(left, DType::i32), where}, cast(right, DType::i32)), where};
  }
  std::int64_t result = 0;
  if (op == BinaryOp::add ? __builtin_add_overflow(*a, *b, &result)
                          : __builtin_mul_overflow(*a, *b, &result)) {
    reject(where, "the offset of this transfer does not fit 64 bits");
  }
  return {result, where};
}

}  // namespace

std::string_view name_of(AllocationScheme scheme) {
  if (scheme == AllocationScheme::automatic) return "";
  return scheme == AllocationScheme::bank_aware ? "bank-aware" : "basic-sequential";
}

AllocationScheme allocation_scheme(std::string_view name, Location where) {
  using enum AllocationScheme;
  for (const AllocationScheme scheme : {automatic, bank_aware, sequential}) {
    if (name == name_of(scheme)) return scheme;
  }
  report({.kind = Kind::invalid,
          .where = where,
          .message = fmt::format("the allocation scheme '{}' has no effect; use '{}' or '{}'", name,
                                 name_of(bank_aware), name_of(sequential)),
          .severity = Severity::warning});
  return automatic;
}

int Region::add_block() {
  blocks_.emplace_back();
  return static_cast<int>(blocks_.size()) - 1;
}

void Region::set_descriptor(int block, Descriptor descriptor, Location where) {
  std::optional<Descriptor>& slot = blocks_.at(block).descriptor;
  if (slot) {
    report({Kind::descriptor,
            where,
            "a block holds one descriptor, so this replaces an earlier one",
            {{slot->where, "put each in a block of its own, and join them with next_bd"}},
            Severity::warning});
  }
  slot = std::move(descriptor);
}

void Region::use_lock(int block, const Lock& lock, LockAction action, int amount, Location where) {
  const bool releases = action == LockAction::release;
  std::optional<LockUse>& slot = releases ? blocks_.at(block).release : blocks_.at(block).acquire;
  if (slot) reject(where, "a descriptor has at most one {}", releases ? "release" : "acquire");
  slot = LockUse{lock, amount, action == LockAction::acquire_exact};
}

void set_stream_ends(const ObjectFifo& fifo, StreamEnds ends, int port) {
  FifoOptions& options = detail::FifoNode::of(fifo).options;
  options.stream_ends = ends;
  options.stream_port = port;
}

void set_delegate(const ObjectFifo& fifo, const Tile& tile) {
  detail::FifoNode::of(fifo).options.delegate_tile = tile;
}

void set_channel(const FifoEnd& end, int channel) {
  detail::EndNode::of(end).options.channel = channel;
}

void set_pad_word(const ObjectFifo& fifo, std::uint32_t word) {
  detail::FifoNode::of(fifo).raw_pad_word = word;
}

void let_grow(const ObjectFifo& fifo) { detail::FifoNode::of(fifo).grows_to_fit = true; }

void declare_parameter(const Buffer& buffer, Location where) {
  Builder& builder = Trace::in_sequence("writing a runtime parameter", where).builder();
  const ir::BufferId id = builder.id_of(buffer, where);
  builder.design.buffers[id].is_parameter = true;
}

Operand memcpy_offset(const std::vector<Operand>& offsets, const std::vector<TracedDim>& dims,
                      Location where) {
  Operand sum(0, where);
  for (std::size_t depth = 1; depth <= offsets.size(); ++depth) {
    const Operand& offset = offsets[offsets.size() - depth];
    if (const std::int64_t* number = fixed_number(offset); number != nullptr && *number == 0)
      continue;
    // A dimension that is not given has the default stride: 1 for the innermost, and otherwise 0.
    const Operand stride =
        depth <= dims.size() ? dims[dims.size() - depth].stride : Operand(depth == 1 ? 1 : 0);
    sum = combine(BinaryOp::add, sum, combine(BinaryOp::multiply, offset, stride, where), where);
  }
  return sum;
}

void dma_memcpy_nd(const std::string& name, Descriptor descriptor,
                   const std::vector<Operand>& offsets, bool issue_token, Location where) {
  Trace& trace = Trace::in_sequence("dma_memcpy_nd", where);
  TransferPattern pattern = descriptor.pattern.value_or(TransferPattern(0, {}));
  pattern.offset = memcpy_offset(offsets, pattern.dims, where);
  descriptor.pattern = pattern;
  const Task task = trace_task(trace, {.name = name}, {descriptor},
                               {.runs = runs_of(pattern), .issue_token = issue_token}, where,
                               /*is_memcpy=*/true);
  start_task(task, where);
  task.free(where);
}

}  // namespace ironsand::dialect
