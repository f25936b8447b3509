#include "ironsand/design/value.hpp"

#include "core/fail.hpp"
#include "design/conversion.hpp"
#include "design/tracer/tracer.hpp"

namespace ironsand {
namespace {

const Value* traced(const Operand& operand) { return std::get_if<Value>(&operand.held); }

/// The type that two operands meet in. A loop index gives way to the left side.
DType common_dtype(const Operand& left, const Operand& right) {
  const Value* a = traced(left);
  const Value* b = traced(right);
  if (a == nullptr && b == nullptr) {
    reject<TypeError>(left.where, "two plain numbers have no type; cast one of them");
  }
  if (a == nullptr || b == nullptr) return (a != nullptr ? a : b)->dtype();
  if (a->dtype() != b->dtype() && a->dtype() != DType::index && b->dtype() != DType::index) {
    reject(left.where, "{} and {} cannot be mixed, as nothing is promoted; cast one of them",
           name_of(a->dtype()), name_of(b->dtype()));
  }
  return a->dtype();
}

bool is_for_integers_only(BinaryOp op) {
  return op == BinaryOp::floor_divide || (op >= BinaryOp::bit_and && op <= BinaryOp::shift_right);
}

/// The operand as a value of `dtype`, with a warning if it is a constant that does not fit.
Value converted(Trace& trace, const Operand& operand, DType dtype,
                ConstantUse use = ConstantUse::number) {
  if (traced(operand) != nullptr) return cast(operand, dtype);
  check_constant(operand, dtype, use);
  return trace.constant(operand, dtype);
}

std::vector<ir::ValueId> index_list(Trace& trace, const Array& array,
                                    const std::vector<Operand>& indices, Location where) {
  if (indices.size() != array.type().shape.size()) {
    reject(where, "{} takes {} {}, not {}", array.type().text(), array.type().shape.size(),
           array.type().shape.size() == 1 ? "index" : "indices", indices.size());
  }
  std::vector<ir::ValueId> ids;
  ids.reserve(indices.size());
  for (const Operand& index : indices) ids.push_back(trace.index_of(index));
  return ids;
}

void write_parameter(Trace& trace, const Array& array, const std::vector<Operand>& indices,
                     const Operand& value, Location where) {
  const ir::BufferId id = trace.info(trace.id_of(array, where)).buffer;
  if (id == ir::none || !trace.builder().design.buffers[id].is_parameter) {
    reject(where, "the sequence can write only a buffer that is declared a runtime parameter");
  }
  const ir::Buffer& buffer = trace.builder().design.buffers[id];
  const auto* index = indices.size() == 1 ? std::get_if<std::int64_t>(&indices[0].held) : nullptr;
  if (index == nullptr || buffer.type.shape.size() != 1) {
    reject(where, "a runtime parameter is a one-dimensional buffer, written at a fixed index");
  }
  // The index counts 32-bit words, whatever the buffer's dtype.
  if (*index < 0 || *index >= buffer.type.bytes() / 4) {
    fail<IndexError>(Kind::out_of_bounds, where, "word {} is outside runtime parameter '{}' ({})",
                     *index, buffer.name, buffer.type.text());
  }
  const bool is_real = traced(value) != nullptr ? is_float(traced(value)->dtype())
                                                : std::holds_alternative<double>(value.held);
  const DType word = is_real && buffer.type.dtype == DType::f32 ? DType::f32 : DType::i32;
  const Operand fitted = is_real ? value : Operand(cast(value, word), where);
  trace.emit({ir::WriteParameter{id, *index, trace.id_of(fitted, word)}, where});
}

}  // namespace

Value apply(BinaryOp op, const Operand& left, const Operand& right) {
  const Location where = left.where;
  Trace& trace = Trace::current("arithmetic on a traced value", where);
  const DType dtype = common_dtype(left, right);
  if (is_float(dtype) && is_for_integers_only(op)) {
    reject(where, "this operation is for integers, not {}", name_of(dtype));
  }
  const bool is_bitwise =
      op == BinaryOp::bit_and || op == BinaryOp::bit_or || op == BinaryOp::bit_xor;
  const ConstantUse use = is_bitwise ? ConstantUse::bits : ConstantUse::number;
  const ir::ValueId a = trace.id_of(converted(trace, left, dtype, use), where);
  const ir::ValueId b = trace.id_of(converted(trace, right, dtype, use), where);
  const Value result = trace.new_value(ir::is_comparison(op) ? DType::i1 : dtype, where);
  trace.emit({ir::Binary{trace.id_of(result, where), op, a, b}, where});
  return result;
}

Value cast(const Operand& operand, DType dtype) {
  const Location where = operand.where;
  Trace& trace = Trace::current("making a traced value", where);
  const Value* value = traced(operand);
  if (value == nullptr) {
    check_constant(operand, dtype, ConstantUse::bits);
    return trace.constant(operand, dtype);
  }
  const ir::ValueId source = trace.id_of(*value, where);
  if (value->dtype() == dtype) return *value;
  if (!is_integer(dtype) && !is_float(dtype)) {
    reject<TypeError>(where, "{} is not a type of number", name_of(dtype));
  }
  const Value result = trace.new_value(dtype, where);
  trace.emit({ir::Cast{trace.id_of(result, where), source}, where});
  return result;
}

Value select(const Value& condition, const Operand& if_true, const Operand& if_false) {
  const Location where = if_true.where;
  Trace& trace = Trace::current("select", where);
  const DType dtype = common_dtype(if_true, if_false);
  ir::Select op{ir::none, trace.id_of(Operand(condition, where), DType::i1),
                trace.id_of(converted(trace, if_true, dtype), where),
                trace.id_of(converted(trace, if_false, dtype), where)};
  const Value result = trace.new_value(dtype, where);
  op.result = trace.id_of(result, where);
  trace.emit({op, where});
  return result;
}

Element Array::operator[](const Operand& index) const { return at({index}, index.where); }

Element Array::at(const std::vector<Operand>& indices, Location where) const {
  Trace& trace = Trace::current("indexing traced memory", where);
  if (!trace.worker()) return {Trace::unreadable(type_.dtype), *this, indices, where};
  if (!is_integer(type_.dtype) && !is_float(type_.dtype)) {
    reject<TypeError>(where, "an element of {} is a block, which only a kernel can use",
                      name_of(type_.dtype));
  }
  ir::Load load{ir::none, trace.id_of(*this, where), index_list(trace, *this, indices, where)};
  const Value loaded = trace.new_value(type_.dtype, where);
  load.result = trace.id_of(loaded, where);
  trace.emit({std::move(load), where});
  return {loaded, *this, indices, where};
}

Array Array::view(const std::vector<Operand>& offsets, Shape shape, Location where) const {
  Trace& trace = Trace::in_worker("making a view", where);
  ir::View op{ir::none, trace.id_of(*this, where), index_list(trace, *this, offsets, where)};
  ir::ValueInfo info = trace.info(op.source);
  info.type.shape = std::move(shape);
  bool fits = info.type.shape.size() == type_.shape.size();
  for (std::size_t axis = 0; fits && axis < type_.shape.size(); ++axis) {
    fits = info.type.shape[axis] >= 1 && info.type.shape[axis] <= type_.shape[axis];
  }
  if (!fits) reject(where, "{} is not a part of {}", info.type.text(), type_.text());
  Array result = trace.new_array(std::move(info), where);
  op.result = trace.id_of(result, where);
  trace.emit({std::move(op), where});
  return result;
}

void Array::assign(const Array& source, Location where) const {
  Trace& trace = Trace::in_worker("copying traced memory", where);
  if (source.type_ != type_)
    reject(where, "cannot copy {} to {}", source.type_.text(), type_.text());
  trace.emit({ir::Copy{trace.id_of(source, where), trace.id_of(*this, where)}, where});
}

Element::Element(const Value& loaded, Array array, std::vector<Operand> indices, Location where)
    : Value(loaded), array_(std::move(array)), indices_(std::move(indices)), where_(where) {}

void Element::operator=(const Operand& value) && {
  Trace& trace = Trace::current("storing to traced memory", where_);
  if (!trace.worker()) return write_parameter(trace, array_, indices_, value, where_);
  const Value* stored = traced(value);
  const bool stores_itself = stored != nullptr && trace.id_of(*stored, where_) == id_;
  auto indices = stores_itself ? std::nullopt : trace.take_back_load(*this);
  if (!indices) indices = index_list(trace, array_, indices_, where_);
  const ir::ValueId id = trace.id_of(value, dtype_);
  trace.emit({ir::Store{id, trace.id_of(array_, where_), std::move(*indices)}, where_});
}

void Element::update(BinaryOp op, const Operand& value) const {
  Element(*this) = Operand(apply(op, Operand(*this, where_), value), where_);
}

}  // namespace ironsand
