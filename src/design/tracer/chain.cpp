#include "design/tracer/chain.hpp"

#include "core/fail.hpp"
#include "design/tracer/registers.hpp"

namespace ironsand {
namespace {

class ChainBuilder {
 public:
  ChainBuilder(Builder& builder, Trace* sequence) : builder_(builder), sequence_(sequence) {}

  ir::Extent extent(const Operand& operand, Location where) const {
    if (sequence_ != nullptr) return sequence_->extent_of(located(operand, where));
    const auto* number = std::get_if<std::int64_t>(&operand.held);
    if (number == nullptr) reject(where, "a chain that starts at load needs fixed integers");
    return {*number};
  }

  ir::Descriptor descriptor(const Descriptor& given, Location where) const {
    ir::Descriptor result{.padding = given.padding,
                          .iteration = given.iteration,
                          .packet = given.packet,
                          .acquire = lock_use(given.acquire),
                          .release = lock_use(given.release),
                          .next = given.next.value_or(ir::none),
                          .where = where,
                          .number = given.number,
                          .burst_bytes = given.burst_bytes};
    if (!given.offset_parameter.empty())
      result.offset_parameter =
          dialect::scratchpad_position(builder_.design, given.offset_parameter, {}, where);
    std::int64_t elements = 0;
    if (const auto* buffer = std::get_if<Buffer>(&given.memory)) {
      result.buffer = builder_.id_of(*buffer, where);
      elements = buffer->type().elements();
    } else {
      if (sequence_ == nullptr) reject(where, "only a task of the sequence can move host memory");
      const auto& array = std::get<Array>(given.memory);
      const ir::ValueId id = sequence_->id_of(array, where);
      result.buffer = sequence_->info(id).buffer;
      if (result.buffer == ir::none) result.host = id;
      elements = array.type().elements();
    }
    set_pattern(result, given.pattern.value_or(TransferPattern(0, {})), elements);
    return result;
  }

 private:
  static Operand located(Operand operand, Location where) {
    operand.where = where;
    return operand;
  }

  std::optional<ir::LockUse> lock_use(const std::optional<LockUse>& use) const {
    if (!use) return std::nullopt;
    return ir::LockUse{builder_.id_of(use->lock), use->amount, use->exact};
  }

  void set_pattern(ir::Descriptor& result, const TransferPattern& pattern,
                   std::int64_t elements) const {
    const Location where = result.where;
    std::vector<TracedDim> dims = pattern.dims;
    if (sequence_ != nullptr && !dims.empty()) {
      if (dims.size() > task_dims) {
        fail(Kind::descriptor, where, "a transfer has at most {} dimensions, and this has {}",
             task_dims, dims.size());
      }
      dims.insert(dims.begin(), task_dims - dims.size(), {1, 0});
    }
    result.offset = extent(pattern.offset, where);
    for (const TracedDim& dim : dims) {
      result.dims.push_back({extent(dim.size, where), extent(dim.stride, where)});
    }
    if (pattern.length) {
      result.length = extent(*pattern.length, where);
    } else if (dims.empty()) {
      result.length = {elements - result.offset.constant};
    } else {
      result.length = padded_length(result, std::span(dims).subspan(sequence_ != nullptr ? 1 : 0));
    }
  }

  ir::Extent padded_length(const ir::Descriptor& result, std::span<const TracedDim> dims) const {
    Shape fixed;
    std::optional<Value> computed;
    for (std::size_t i = 0; i < dims.size(); ++i) {
      const ir::Extent size = extent(dims[i].size, result.where);
      if (size.is_fixed()) {
        const std::size_t from_end = dims.size() - i;
        const auto& padding = result.padding;
        const Pad pad = from_end <= padding.size() ? padding[padding.size() - from_end] : Pad{0, 0};
        fixed.push_back(std::max<std::int64_t>(size.constant + pad.before + pad.after, 0));
      } else {
        const Value factor = cast(located(dims[i].size, result.where), DType::i32);
        computed = computed ? Operand(*computed, result.where) * factor : factor;
      }
    }
    const std::int64_t product = elements_of(fixed);
    if (!computed) return {product};
    return extent(Operand(*computed, result.where) * product, result.where);
  }

  Builder& builder_;
  Trace* sequence_;
};

}  // namespace

ir::Chain build_chain(Builder& builder, Trace* sequence, const std::vector<Descriptor>& chain,
                      const ChainOptions& options, Location where) {
  if (chain.empty()) reject(where, "a chain needs at least one descriptor");
  const ChainBuilder chains(builder, sequence);
  ir::Chain result{{}, chains.extent(options.runs, where), options.pad_word};
  for (const Descriptor& descriptor : chain) {
    const Location line = descriptor.where.known() ? descriptor.where : where;
    if (descriptor.next && (*descriptor.next < 0 || *descriptor.next >= std::ssize(chain))) {
      reject(line, "the next descriptor is number {}, in a chain of {}", *descriptor.next,
             chain.size());
    }
    result.descriptors.push_back(chains.descriptor(descriptor, line));
  }
  return result;
}

Task trace_task(Trace& sequence, ir::TaskTarget target, const std::vector<Descriptor>& chain,
                const ChainOptions& options, Location where, bool is_memcpy) {
  ir::Chain built = build_chain(sequence.builder(), &sequence, chain, options, where);
  const Value handle = sequence.new_value(DType::index, where);
  sequence.emit({ir::ConfigureTask{sequence.id_of(handle, where), std::move(target),
                                   std::move(built), options.issue_token, is_memcpy},
                 where});
  return Task(handle);
}

}  // namespace ironsand
