// Operations of one operand, and other views of an array's bytes.

#include "core/fail.hpp"
#include "design/tracer/tracer.hpp"

namespace ironsand {
namespace {

Value trace_unary(UnaryOp op, const Value& source, DType dtype, Location where) {
  Trace& trace = Trace::current("arithmetic on a traced value", where);
  const ir::ValueId id = trace.id_of(source, where);
  const Value result = trace.new_value(dtype, where);
  trace.emit({ir::Unary{trace.id_of(result, where), op, id}, where});
  return result;
}

}  // namespace

Value apply(UnaryOp op, const Value& operand, Location where) {
  if (!ir::is_in(ir::row_of(op).domain, operand.dtype())) {
    reject<TypeError>(where, "{} takes a float, not {}; cast it", ir::row_of(op).name,
                      name_of(operand.dtype()));
  }
  return trace_unary(op, operand, operand.dtype(), where);
}

Value bitcast(const Value& operand, DType dtype, Location where) {
  const auto has_bits = [](DType type) {
    return ir::is_in(ir::Domain::numbers, type) && type != DType::i1 && type != DType::index;
  };
  if (!has_bits(dtype) || !has_bits(operand.dtype()) ||
      size_of(dtype) != size_of(operand.dtype())) {
    reject<TypeError>(where, "the bits of {} cannot be read as {}; both need the same fixed width",
                      name_of(operand.dtype()), name_of(dtype));
  }
  return trace_unary(UnaryOp::bitcast, operand, dtype, where);
}

Array Array::reinterpret(const Type& type, const Operand& byte_offset, Location where) const {
  Trace& trace = Trace::in_worker("making a view", where);
  const ir::ValueId source = trace.id_of(*this, where);
  const ir::ValueInfo whole = trace.info(source);
  if (!whole.is_contiguous()) reject(where, "a view with gaps cannot take another shape or type");
  if (type.is_scalar() || type.elements() == 0) {
    reject(where, "a view needs an array type with elements, not {}", type.text());
  }
  // An offset that is computed is checked when the design runs.
  const auto* fixed = std::get_if<std::int64_t>(&byte_offset.held);
  const std::int64_t start = fixed != nullptr ? *fixed : 0;
  if (start < 0 || start > type_.bytes() - type.bytes()) {
    fail<IndexError>(Kind::out_of_bounds, where,
                     "a view of {} from byte {} does not fit {}, which has {} bytes", type.text(),
                     start, type_.text(), type_.bytes());
  }
  const ir::ValueId offset = trace.index_of(byte_offset);
  Array result = trace.new_array({.type = type, .buffer = whole.buffer, .end = whole.end}, where);
  trace.emit({ir::Reinterpret{trace.id_of(result, where), source, offset}, where});
  return result;
}

Array Array::reshape(Shape shape, Location where) const {
  const Type type{type_.dtype, std::move(shape)};
  if (type.elements() != type_.elements()) {
    reject(where, "{} cannot be reshaped to {}", type_.text(), type.text());
  }
  return reinterpret(type, Operand(0, where), where);
}

}  // namespace ironsand
