#include "export/mlir_body.hpp"

#include <array>

#include "core/fail.hpp"

namespace ironsand::mlir {
namespace {

/// `arith` has no signed types, so unsigned values are computed in the signless type of their
/// width.
DType signless(DType dtype) {
  if (!is_unsigned(dtype)) return dtype;
  return static_cast<DType>(static_cast<int>(dtype) - static_cast<int>(DType::u8) +
                            static_cast<int>(DType::i8));
}

std::string binary_text(BinaryOp op, DType dtype) {
  // Signed, unsigned, float.
  static constexpr std::array<std::array<std::string_view, 3>, 19> names = {{
      {"addi", "addi", "addf"},
      {"subi", "subi", "subf"},
      {"muli", "muli", "mulf"},
      {"divsi", "divui", "divf"},
      {"floordivsi", "divui", ""},
      {"remsi", "remui", "remf"},
      {"andi", "andi", ""},
      {"ori", "ori", ""},
      {"xori", "xori", ""},
      {"shli", "shli", ""},
      {"shrsi", "shrui", ""},
      {"minsi", "minui", "minimumf"},
      {"maxsi", "maxui", "maximumf"},
      {"cmpi eq,", "cmpi eq,", "cmpf oeq,"},
      {"cmpi ne,", "cmpi ne,", "cmpf one,"},
      {"cmpi slt,", "cmpi ult,", "cmpf olt,"},
      {"cmpi sle,", "cmpi ule,", "cmpf ole,"},
      {"cmpi sgt,", "cmpi ugt,", "cmpf ogt,"},
      {"cmpi sge,", "cmpi uge,", "cmpf oge,"},
  }};
  const bool as_unsigned =
      is_unsigned(dtype) || dtype == DType::i1 || (dtype == DType::index && ir::is_comparison(op));
  return fmt::format("arith.{}", names[static_cast<int>(op)][is_float(dtype) ? 2
                                                             : as_unsigned   ? 1
                                                                             : 0]);
}

class BodyWriter {
 public:
  BodyWriter(Declarations& declared, const ir::Body& body)
      : declared_(declared), design_(declared.design), body_(body), names_(body.values.size()) {}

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
    emit(fmt::format("memref.copy {}, {} : {} to {}", names_[op.source], names_[op.target],
                     type_of(op.source), type_of(op.target)));
  }

  void operator()(const ir::Call& op) {
    std::vector<std::string> arguments, types;
    for (std::size_t i = 0; i < op.arguments.size(); ++i) {
      const Type& declared = design_.kernels[op.kernel].parameters()[i];
      arguments.push_back(declared.is_scalar() ? as_declared(op.arguments[i])
                                               : as_parameter(op.arguments[i], declared));
      types.push_back(type_text(declared));
    }
    emit(fmt::format("func.call {}({}) : ({}) -> ()", declared_.kernels[op.kernel],
                     fmt::join(arguments, ", "), fmt::join(types, ", ")));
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
    if (!has_symbol(op.target))
      fail(Kind::unsupported, where_,
           "MLIR can wait only for a channel that has a name; use a shim port");
    emit(fmt::format("aiex.npu.dma_wait {{symbol = {}}}", target_symbol(op.target)));
  }

 private:
  const ir::ValueInfo& info(ir::ValueId id) const { return body_.values[id]; }
  DType dtype_of(ir::ValueId id) const { return info(id).type.dtype; }

  std::string type_of(ir::ValueId id) const {
    const ir::ValueInfo& value = info(id);
    if (value.type.is_scalar()) return type_text(signless(value.type.dtype));
    std::string text = type_text(value.type);
    if (value.root != id)
      text.insert(text.size() - 1,
                  fmt::format(", strided<[{}], offset: ?>", fmt::join(value.strides, ", ")));
    return text;
  }

  std::string list(const std::vector<ir::ValueId>& ids) const {
    std::vector<std::string_view> names;
    names.reserve(ids.size());
    for (const ir::ValueId id : ids) names.emplace_back(names_[id]);
    return fmt::format("{}", fmt::join(names, ", "));
  }

  void emit(std::string text) { out_->push_back({{}, std::move(text)}); }

  Name emit_value(std::string text, std::string hint = {}) {
    Name name = declared_.printer.new_name(std::move(hint));
    out_->push_back({{name}, std::move(text)});
    return name;
  }

  void define(ir::ValueId id, std::string text) { names_[id] = emit_value(std::move(text)); }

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

  Name constant(DType dtype, Scalar value) {
    if (is_integer(dtype)) value.integer = wrap_to(dtype, value.integer);
    const std::string number = number_text(dtype, value);
    if (dtype == DType::i1) return emit_value("arith.constant " + number, number);
    const std::string hint =
        is_float(dtype) ? "cst"
                        : "c" + number + (dtype == DType::index ? "" : "_" + type_text(dtype));
    return emit_value(fmt::format("arith.constant {} : {}", number, type_text(dtype)), hint);
  }

  Name retyped(const Name& value, DType from, DType to) {
    if (from == to) return value;
    return emit_value(fmt::format("builtin.unrealized_conversion_cast {} : {} to {}", value,
                                  type_text(from), type_text(to)));
  }

  Name as_declared(ir::ValueId id) {
    return retyped(names_[id], signless(dtype_of(id)), dtype_of(id));
  }

  Name converted(const Name& value, DType from, DType to) {
    if (signless(from) == signless(to)) return value;
    const bool via_i32 =
        (from == DType::index && is_float(to)) || (to == DType::index && is_float(from));
    if (via_i32) return converted(converted(value, from, DType::i32), DType::i32, to);
    if (is_float(from) && is_float(to) && size_of(from) == size_of(to))
      return converted(converted(value, from, DType::f32), DType::f32, to);
    const bool zero_extends = is_unsigned(from) || from == DType::i1;
    const bool widens = from == DType::i1 || size_of(to) > size_of(from);
    std::string_view op = widens ? (zero_extends ? "extui" : "extsi") : "trunci";
    if (from == DType::index || to == DType::index)
      op = zero_extends ? "index_castui" : "index_cast";
    if (is_float(to)) op = zero_extends ? "uitofp" : "sitofp";
    if (is_float(from))
      op = is_float(to) ? (widens ? "extf" : "truncf") : (is_unsigned(to) ? "fptoui" : "fptosi");
    return emit_value(fmt::format("arith.{} {} : {} to {}", op, value, type_text(signless(from)),
                                  type_text(signless(to))));
  }

  Name as_parameter(ir::ValueId id, const Type& declared) {
    const ir::ValueInfo& array = info(id);
    if (array.root != id)
      fail(Kind::unsupported, where_,
           "MLIR cannot pass a view to a kernel; pass the whole object and an offset");
    if (array.type == declared) return names_[id];
    Shape axes(array.type.shape.size());
    for (std::size_t axis = 0; axis < axes.size(); ++axis)
      axes[axis] = static_cast<std::int64_t>(axis);
    return emit_value(fmt::format("memref.collapse_shape {} [[{}]] : {} into {}", names_[id],
                                  fmt::join(axes, ", "), type_of(id), type_text(declared)),
                      "collapse_shape");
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

  Declarations& declared_;
  const ir::Design& design_;
  const ir::Body& body_;
  std::vector<Name> names_;
  std::vector<Operation>* out_ = nullptr;
  std::vector<Operation>* casts_out_ = nullptr;
  Location where_ = Location::unknown();
};

}  // namespace

Region core_region(Declarations& declared, const ir::Core& core) {
  Region region = BodyWriter(declared, core.body).write_body();
  region.operations.push_back({{}, "aie.end"});
  return region;
}

Region sequence_region(Declarations& declared) {
  return BodyWriter(declared, declared.design.sequence).write_body();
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
