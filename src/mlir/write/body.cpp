#include "mlir/write/body.hpp"

#include <algorithm>
#include <span>

#include "core/fail.hpp"
#include "core/names.hpp"
#include "design/operands.hpp"
#include "design/prints.hpp"
#include "mlir/write/transfers.hpp"

namespace ironsand::mlir {
namespace {

class BodyWriter : TransferWriter {
 public:
  BodyWriter(Declarations& declared, const ir::Body& body) : TransferWriter(declared, body) {}

  using TransferWriter::operator();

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
      where_ = dma->where;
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

  template <class Op>
  void operator()(const Op& /*op*/) {
    fail(Kind::unsupported, where_, "printing this operation as MLIR");
  }

  void operator()(const ir::Constant& op) {
    names_[op.result] = constant(signless(dtype_of(op.result)), op.value);
  }

  void operator()(const ir::Binary& op) {
    define(op.result, fmt::format("{} {}, {} : {}", binary_text(op.op, dtype_of(op.left)),
                                  names_[op.left], names_[op.right], type_of(op.left)));
  }

  void operator()(const ir::Unary& op) {
    const Name& source = names_[op.source];
    const DType dtype = dtype_of(op.source);
    const std::string type = type_of(op.source);
    if (op.op == ir::UnaryOp::bitcast) {
      define(op.result,
             fmt::format("arith.bitcast {} : {} to {}", source, type, type_of(op.result)));
    } else if (is_float(dtype)) {
      define(op.result,
             fmt::format("{} {} : {}", float_unary_names[static_cast<int>(op.op)], source, type));
    } else if (op.op == ir::UnaryOp::negate) {
      define(op.result,
             fmt::format("arith.subi {}, {} : {}", constant(signless(dtype), {}), source, type));
    } else if (is_unsigned(dtype)) {
      names_[op.result] = source;
    } else {
      define(op.result, fmt::format("math.absi {} : {}", source, type));
    }
  }

  void operator()(const ir::Reinterpret& op) {
    const ir::ValueInfo &source = info(op.source), &result = info(op.result);
    const auto shift = info(op.byte_offset).constant;
    const bool is_whole = source.root == op.source;
    if (is_whole && source.type.dtype == DType::i8 && source.type.shape.size() == 1) {
      define(op.result,
             fmt::format("memref.view {}[{}][] : {} to {}", names_[op.source],
                         names_[op.byte_offset], type_of(op.source), type_of(op.result)));
    } else if (is_whole && source.type.dtype == result.type.dtype && shift && shift->integer == 0) {
      define(op.result,
             fmt::format(
                 "memref.reinterpret_cast {} to offset: [0], sizes: [{}], strides: [{}] : {} to {}",
                 names_[op.source], fmt::join(result.type.shape, ", "),
                 fmt::join(result.strides, ", "), type_of(op.source), type_of(op.result)));
    } else {
      fail(Kind::unsupported, where_,
           "printing a view of {} as {}: MLIR can reshape a whole array, or view a flat array of "
           "int8",
           source.type.text(), result.type.text());
    }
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
    const DType dtype = dtype_of(op.result);
    if (is_unsigned(dtype) && is_only_stored(op.result)) {
      unconverted_.insert(op.result);
      names_[op.result] = loaded;
    } else {
      names_[op.result] = retyped(loaded, dtype, signless(dtype));
    }
  }

  void operator()(const ir::Store& op) {
    const Name value = unconverted_.contains(op.value) ? names_[op.value] : as_declared(op.value);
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
    if (op.proceeds != ir::none) return write_while(op);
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
    loop.where = where_;
    out_->push_back(std::move(loop));
  }

  void operator()(const ir::If& op) {
    Operation branch{{}, "scf.if " + names_[op.condition]};
    write_into(branch.regions.emplace_back(), op.then);
    if (!op.otherwise.empty() || !op.results.empty())
      write_into(branch.regions.emplace_back(Region{" else"}), op.otherwise);
    std::vector<std::string> types;
    for (const ir::ValueId result : op.results) {
      branch.results.push_back(names_[result] = declared_.printer.new_name());
      types.push_back(type_of(result));
    }
    if (!types.empty()) {
      const std::string joined = fmt::format("{}", fmt::join(types, ", "));
      branch.text += " -> (" + joined + ")";
      branch.regions[0].operations.push_back(
          {{}, "scf.yield " + list(op.then_yielded) + " : " + joined});
      branch.regions[1].operations.push_back(
          {{}, "scf.yield " + list(op.else_yielded) + " : " + joined});
    }
    branch.where = where_;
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

 private:
  void write(std::span<const ir::Op> block) {
    for (std::span<const ir::Op> rest = block; !rest.empty();) {
      where_ = rest.front().where;
      std::size_t written = only_for_prints_.contains(&rest.front()) ? 1 : write_memcpy(rest);
      if (written == 0) written = write_configure(rest);
      if (written == 0) std::visit(*this, rest.front().what);
      rest = rest.subspan(std::max<std::size_t>(written, 1));
    }
  }

  /// The whole body goes in the first region, which tests at its end. Only the reader makes such a
  /// loop, and it leaves the index unused and the bound out of reach.
  void write_while(const ir::For& op) {
    Region before, after{" do"};
    Operation loop{.results = {}, .text = {}, .where = where_};
    std::vector<std::string> bindings, types, parameters;
    for (std::size_t i = 0; i < op.carried.size(); ++i) {
      before.arguments.push_back(names_[op.carried[i]] = declared_.printer.new_name());
      after.arguments.push_back(declared_.printer.new_name());
      loop.results.push_back(names_[op.results[i]] = declared_.printer.new_name());
      types.push_back(type_of(op.carried[i]));
      bindings.push_back(fmt::format("{} = {}", names_[op.carried[i]], names_[op.initial[i]]));
      parameters.push_back(fmt::format("{}: {}", after.arguments.back(), types.back()));
    }
    const auto typed = [&](const std::string& values) {
      return types.empty() ? "" : fmt::format(" {} : {}", values, fmt::join(types, ", "));
    };
    write_into(before, op.body);
    before.operations.push_back(
        {{}, fmt::format("scf.condition({}){}", names_[op.proceeds], typed(list(op.yielded)))});
    if (!types.empty())
      after.operations.push_back({{}, fmt::format("^bb0({}):", fmt::join(parameters, ", "))});
    after.operations.push_back(
        {{}, "scf.yield" + typed(fmt::format("{}", fmt::join(after.arguments, ", ")))});
    loop.text = fmt::format("scf.while ({0}) : ({1}) -> ({1})", fmt::join(bindings, ", "),
                            fmt::format("{}", fmt::join(types, ", ")));
    loop.regions = {std::move(before), std::move(after)};
    out_->push_back(std::move(loop));
  }

  /// A load and the sequences that are run after it make one `aiex.configure`.
  std::size_t write_configure(std::span<const ir::Op> ops) {
    const auto* load = ops.front().as<ir::LoadDevice>();
    std::size_t count = 1;
    for (std::size_t i = 1;
         load != nullptr && i < ops.size() && ops[i].as<ir::LoadDevice>() == nullptr; ++i) {
      const std::span<const ir::Op> one = ops.subspan(i, 1);
      ir::walk(one, [&](const ir::Op& op) {
        count = op.as<ir::RunSequence>() != nullptr ? i + 1 : count;
      });
    }
    if (count == 1) return 0;
    Region region;
    write_into(region, ops.subspan(1, count - 1));
    emit("aiex.configure " + symbol(load->name));
    out_->back().regions.push_back(std::move(region));
    if (load->always)
      out_->back().after_regions = attributes_text({i32_attribute("expand_mode", 1)});
    return count;
  }

  void write_into(Region& region, std::span<const ir::Op> block) {
    const Location where = where_;
    auto* outer = std::exchange(out_, &region.operations);
    write(block);
    out_ = outer;
    where_ = where;
  }

  /// An unsigned number that only goes from one array to another needs no conversion.
  bool is_only_stored(ir::ValueId id) {
    if (uses_.empty()) {
      uses_.resize(body_.values.size());
      ir::walk(body_.block, [&](const ir::Op& op) {
        if (only_for_prints_.contains(&op)) return;
        const auto* store = op.as<ir::Store>();
        for (const ir::ValueId operand : ir::operands_of(op))
          (store != nullptr && store->value == operand ? uses_[operand].is_stored
                                                       : uses_[operand].is_computed_with) = true;
      });
    }
    return uses_[id].is_stored && !uses_[id].is_computed_with;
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

  struct Use {
    bool is_stored = false, is_computed_with = false;
  };
  const std::unordered_set<const ir::Op*> only_for_prints_ = ir::ops_for_prints(body_);
  std::vector<Use> uses_;
  std::set<ir::ValueId> unconverted_;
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

std::string Declarations::global_of(const std::vector<std::uint32_t>& words) {
  const auto [entry, is_new] = globals.try_emplace(words);
  if (is_new) {
    entry->second =
        symbol(take_name(symbols, fmt::format("blockwrite_data_{}", globals.size() - 1)));
    const Type type = array_of<std::int32_t>(std::ssize(words));
    new_globals.push_back(fmt::format("memref.global \"private\" constant {} : {} = {}",
                                      entry->second, type_text(type),
                                      dense_text(Tensor::of(words).view(0, type))));
  }
  return entry->second;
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

}  // namespace ironsand::mlir
