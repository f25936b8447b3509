#include "mlir/write/body.hpp"

#include <array>

#include "core/fail.hpp"
#include "mlir/write/values.hpp"

namespace ironsand::mlir {
namespace {

class BodyWriter : ValueWriter {
 public:
  BodyWriter(Declarations& declared, const ir::Body& body) : ValueWriter(declared, body) {}

  Region write_body() {
    Region region;
    out_ = &region.operations;
    for (int id = 0; id < body_.parameter_count; ++id) {
      region.arguments.push_back(declared_.printer.new_name());
      const Type& type = info(id).type;
      names_[id] = type.is_scalar()
                       ? retyped(region.arguments.back(), type.dtype, signless(type.dtype))
                       : region.arguments.back();
    }
    write(body_.block);
    return region;
  }

  Region write_dmas(const std::vector<const ir::Dma*>& dmas) {
    Region region;
    out_ = &region.operations;
    int label = 1;
    for (const ir::Dma* dma : dmas) {
      const int after = label + static_cast<int>(dma->chain.descriptors.size());
      std::vector<std::string> attributes;
      if (dma->chain.pad_word != 0) {
        attributes.push_back(
            fmt::format("pad_value = {} : i32", static_cast<std::int32_t>(dma->chain.pad_word)));
      }
      const std::int64_t repeats = dma->chain.runs.constant - 1;
      emit_value(fmt::format("aie.dma_start({}, {}, ^bb{}, ^bb{}{}){}",
                             direction_text(dma->channel.direction), dma->channel.index, label,
                             after, repeats > 0 ? fmt::format(", repeat_count = {}", repeats) : "",
                             attributes_text(attributes)));
      write_chain(dma->chain, label);
      emit(fmt::format("^bb{}:", after));
      label = after + 1;
    }
    emit("aie.end");
    return region;
  }

  void operator()(const ir::Constant& op) {
    names_[op.result] = constant(signless(dtype_of(op.result)), op.value);
  }

  void operator()(const ir::Binary& op) {
    define(op.result, fmt::format("{} {}, {} : {}", binary_text(op.op, dtype_of(op.left)),
                                  names_[op.left], names_[op.right], type_of(op.left)));
  }

  void operator()(const ir::Cast& op) {
    names_[op.result] = converted(names_[op.source], dtype_of(op.source), dtype_of(op.result));
  }

  void operator()(const ir::Select& op) {
    define(op.result, fmt::format("arith.select {}, {}, {} : {}", names_[op.condition],
                                  names_[op.if_true], names_[op.if_false], type_of(op.result)));
  }

  void operator()(const ir::BufferRef& op) { names_[op.result] = declared_.buffers[op.buffer]; }

  void operator()(const ir::View& op) {
    views_[op.result] = &op;
    const Shape& shape = info(op.result).type.shape;
    define(op.result, fmt::format("memref.subview {}[{}] [{}] [{}] : {} to {}", names_[op.source],
                                  list(op.offsets), fmt::join(shape, ", "),
                                  fmt::join(Shape(shape.size(), 1), ", "), type_of(op.source),
                                  type_of(op.result)));
  }

  void operator()(const ir::Load& op) {
    const Name loaded = emit_value(fmt::format("memref.load {}[{}] : {}", names_[op.array],
                                               list(op.indices), type_of(op.array)));
    names_[op.result] = retyped(loaded, dtype_of(op.result), signless(dtype_of(op.result)));
  }

  void operator()(const ir::Store& op) {
    const Name value = as_declared(op.value);
    emit(fmt::format("memref.store {}, {}[{}] : {}", value, names_[op.array], list(op.indices),
                     type_of(op.array)));
  }

  void operator()(const ir::Copy& op) {
    if (info(op.source).is_contiguous() && info(op.target).is_contiguous()) {
      emit(fmt::format("memref.copy {}, {} : {} to {}", names_[op.source], names_[op.target],
                       type_of(op.source), type_of(op.target)));
    } else {
      copy_elements(op, {});
    }
  }

  void operator()(const ir::Call& op) {
    const std::string& kernel = declared_.kernels[op.kernel];
    std::vector<std::string> arguments;
    for (std::size_t i = 0; i < op.arguments.size(); ++i) {
      const Type& declared = design_.kernels[op.kernel].parameters()[i];
      arguments.push_back(declared.is_scalar() ? as_declared(op.arguments[i])
                          : declared_.pointer_parameters.contains({kernel, i})
                              ? as_pointer(op.arguments[i])
                              : as_parameter(op.arguments[i], declared));
    }
    emit(fmt::format("func.call {}({}) : ({}) -> ()", kernel, fmt::join(arguments, ", "),
                     declared_.signature_of(op.kernel)));
  }

  void operator()(const ir::For& op) {
    Region body;
    body.arguments.push_back(names_[op.index] = declared_.printer.new_name());
    Operation loop{{},
                   fmt::format("scf.for {} = {} to {} step {}", names_[op.index], names_[op.start],
                               names_[op.stop], names_[op.step])};
    std::vector<std::string> bindings, types;
    for (std::size_t i = 0; i < op.carried.size(); ++i) {
      body.arguments.push_back(names_[op.carried[i]] = declared_.printer.new_name());
      loop.results.push_back(names_[op.results[i]] = declared_.printer.new_name());
      bindings.push_back(fmt::format("{} = {}", names_[op.carried[i]], names_[op.initial[i]]));
      types.push_back(type_of(op.carried[i]));
    }
    write_into(body, op.body);
    if (!types.empty()) {
      loop.text +=
          fmt::format(" iter_args({}) -> ({})", fmt::join(bindings, ", "), fmt::join(types, ", "));
      body.operations.push_back(
          {{}, fmt::format("scf.yield {} : {}", list(op.yielded), fmt::join(types, ", "))});
    }
    loop.regions.push_back(std::move(body));
    out_->push_back(std::move(loop));
  }

  void operator()(const ir::If& op) {
    Operation branch{{}, "scf.if " + names_[op.condition]};
    write_into(branch.regions.emplace_back(), op.then);
    if (!op.otherwise.empty())
      write_into(branch.regions.emplace_back(Region{" else"}), op.otherwise);
    out_->push_back(std::move(branch));
  }

  void operator()(const ir::Acquire& op) {
    const std::string type = type_text(design_.type_of(op.end));
    const Name window =
        emit_value(fmt::format("aie.objectfifo.acquire {} : !aie.objectfifosubview<{}>",
                               port_text(op.end, std::ssize(op.results)), type));
    for (std::size_t i = 0; i < op.results.size(); ++i) {
      define(
          op.results[i],
          fmt::format("aie.objectfifo.subview.access {0}[{1}] : !aie.objectfifosubview<{2}> -> {2}",
                      window, i, type));
    }
  }

  void operator()(const ir::Release& op) {
    emit("aie.objectfifo.release " + port_text(op.end, op.count));
  }

  void operator()(const ir::UseLock& op) {
    constexpr std::array actions = {"AcquireGreaterEqual", "Acquire", "Release"};
    const Name amount = constant(DType::i32, {.integer = op.amount});
    emit(fmt::format("aie.use_lock({}, {}, {})", declared_.locks[op.lock],
                     actions[static_cast<int>(op.action)], amount));
  }

  void operator()(const ir::WriteParameter& op) {
    const Name word =
        is_float(dtype_of(op.value))
            ? emit_value(fmt::format("arith.bitcast {} : f32 to i32", names_[op.value]))
            : names_[op.value];
    emit(fmt::format("aiex.npu.rtp_write({}, {}, {}) : i32",
                     symbol(design_.buffers[op.buffer].name), op.index, word));
  }

  void operator()(const ir::SetLock& op) {
    emit(fmt::format("aiex.set_lock({}, {})", declared_.locks[op.lock], op.value));
  }

  void operator()(const ir::ConfigureTask& op) {
    const ir::TaskTarget& target = op.target;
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
    out_->push_back(std::move(task));
  }

  void operator()(const ir::StartTask& op) {
    emit(fmt::format("aiex.dma_start_task({})", names_[op.task]));
  }
  void operator()(const ir::AwaitTask& op) {
    emit(fmt::format("aiex.dma_await_task({})", names_[op.task]));
  }
  void operator()(const ir::FreeTask& op) {
    emit(fmt::format("aiex.dma_free_task({})", names_[op.task]));
  }

  void operator()(const ir::AwaitToken& op) {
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
    emit(
        fmt::format("aiex.npu.sync({}) : i32, i32, i32, i32, i32, i32", fmt::join(operands, ", ")));
  }

 private:
  void write(const ir::Block& block) {
    for (const ir::Op& op : block) {
      where_ = op.where;
      std::visit(*this, op.what);
    }
  }

  void write_into(Region& region, const ir::Block& block) {
    auto* outer = std::exchange(out_, &region.operations);
    write(block);
    out_ = outer;
  }

  /// `memref.copy` would need a run-time library for gaps, and a core has none.
  void copy_elements(const ir::Copy& op, std::vector<Name> indices) {
    const Shape& shape = info(op.source).type.shape;
    if (indices.size() == shape.size()) {
      const std::string place = fmt::format("[{}] : ", fmt::join(indices, ", "));
      const Name element =
          emit_value("memref.load " + names_[op.source] + place + type_of(op.source));
      emit("memref.store " + element + ", " + names_[op.target] + place + type_of(op.target));
      return;
    }
    std::vector<Name> bounds;
    for (const std::int64_t bound : Shape{0, shape[indices.size()], 1})
      bounds.push_back(constant(DType::index, {.integer = bound}));
    Region body{.arguments = {indices.emplace_back(declared_.printer.new_name())}};
    auto* outer = std::exchange(out_, &body.operations);
    copy_elements(op, indices);
    out_ = outer;
    emit(fmt::format("scf.for {} = {} to {} step {}", indices.back(), bounds[0], bounds[1],
                     bounds[2]));
    out_->back().regions.push_back(std::move(body));
  }

  std::string port_text(ir::EndId end, std::int64_t count) const {
    return fmt::format("{}({}, {})", symbol(design_.fifo_of(end).name()),
                       design_.ends[end].is_producer ? "Produce" : "Consume", count);
  }

  static bool has_symbol(const ir::TaskTarget& target) {
    return target.end != ir::none || !target.name.empty();
  }

  std::string target_symbol(const ir::TaskTarget& target) const {
    return symbol(target.end != ir::none ? design_.fifo_of(target.end).name() : target.name);
  }

  /// A task's region holds only descriptors, so what they need is computed before it.
  std::string extent_text(const ir::Extent& extent, DType dtype) {
    if (extent.is_fixed()) return std::to_string(extent.constant);
    auto* inside = std::exchange(out_, casts_out_);
    Name name = converted(names_[extent.value], dtype_of(extent.value), dtype);
    out_ = inside;
    return name;
  }

  void write_descriptor(const ir::Descriptor& descriptor) {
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
    if (const auto& packet = descriptor.packet) {
      attributes.push_back(fmt::format("packet = #aie.packet_info<pkt_type = {}, pkt_id = {}>",
                                       packet->type, packet->id));
    }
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

  /// Block 0 is a region's entry, which has no label.
  void write_chain(const ir::Chain& chain, int first_label) {
    for (int i = 0; i < std::ssize(chain.descriptors); ++i) {
      const ir::Descriptor& descriptor = chain.descriptors[i];
      if (first_label + i > 0) emit(fmt::format("^bb{}:", first_label + i));
      write_descriptor(descriptor);
      emit(descriptor.next == ir::none
               ? "aie.end"
               : fmt::format("aie.next_bd ^bb{}", first_label + descriptor.next));
    }
  }

  std::vector<Operation>* casts_out_ = nullptr;
  Location where_ = Location::unknown();
};

}  // namespace

std::string Declarations::signature_of(ir::KernelId kernel) const {
  std::vector<std::string> types;
  for (const Type& type : design.kernels[kernel].parameters()) {
    const bool is_pointer = pointer_parameters.contains({kernels[kernel], types.size()});
    types.push_back(is_pointer ? "!llvm.ptr" : type_text(type));
  }
  return fmt::format("{}", fmt::join(types, ", "));
}

Region core_region(Declarations& declared, const ir::Core& core) {
  Region region = BodyWriter(declared, core.body).write_body();
  region.operations.push_back({{}, "aie.end"});
  return region;
}

Region sequence_region(Declarations& declared, const ir::Body& sequence) {
  return BodyWriter(declared, sequence).write_body();
}

Region dma_region(Declarations& declared, const std::vector<const ir::Dma*>& dmas) {
  return BodyWriter(declared, declared.design.sequence).write_dmas(dmas);
}

std::string_view direction_text(Direction direction) {
  return direction == Direction::send ? "MM2S" : "S2MM";
}

std::string padding_text(const std::vector<Pad>& padding) {
  std::vector<std::string> parts;
  parts.reserve(padding.size());
  for (const Pad& pad : padding)
    parts.push_back(
        fmt::format("<const_pad_before = {}, const_pad_after = {}>", pad.before, pad.after));
  return fmt::format("[{}]", fmt::join(parts, ", "));
}

}  // namespace ironsand::mlir
