// This reads the loops, loads and stores of the `affine` dialect. Their index expressions become
// ordinary arithmetic.

#include "mlir/read/body.hpp"

namespace ironsand::mlir::reading {
namespace {

class ExpressionReader {
 public:
  explicit ExpressionReader(BodyReader& reader) : reader_(reader) {}

  ValueIds list(Cursor items) {
    ValueIds values;
    items.each([&](Cursor& at) { values.push_back(sum(at)); });
    return values;
  }

  /// `#map(%dimensions)[%symbols]`, with the map given by an alias or in place.
  ValueIds applied_map(Cursor& at) {
    auto alias = at.accept_alias();
    Cursor& map = alias ? *alias : at;
    map.expect("affine_map");
    map.expect("<");
    const Cursor dimensions = map.group("(");
    const std::optional<Cursor> symbols =
        map.is("[") ? std::optional(map.group("[")) : std::nullopt;
    map.expect("->");
    const Cursor expressions = map.group("(");
    map.expect(">");
    assign(dimensions, at.group("("));
    if (symbols) assign(*symbols, at.group("["));
    return list(expressions);
  }

 private:
  void assign(Cursor variables, Cursor operands) {
    variables.each([&](Cursor& variable) {
      variables_[variable.take(TokenKind::word, "a variable")] = reader_.index(operands);
      operands.accept(",");
    });
    operands.finish();
  }

  ir::ValueId negated(ir::ValueId value) {
    return reader_.binary(BinaryOp::subtract, reader_.integer(DType::index, 0), value);
  }

  ir::ValueId sum(Cursor& at) {
    ir::ValueId value = product(at);
    while (at.is("+") || at.is("-")) {
      const BinaryOp op = at.is("+") ? BinaryOp::add : BinaryOp::subtract;
      at.skip();
      value = reader_.binary(op, value, product(at));
    }
    return value;
  }

  ir::ValueId product(Cursor& at) {
    ir::ValueId value = atom(at);
    while (at.is("*") || at.is("floordiv") || at.is("ceildiv") || at.is("mod")) {
      const std::string_view op = at.peek();
      at.skip();
      const ir::ValueId right = atom(at);
      if (op == "*") {
        value = reader_.binary(BinaryOp::multiply, value, right);
      } else if (op == "ceildiv") {
        value = negated(reader_.binary(BinaryOp::floor_divide, negated(value), right));
      } else {
        const ir::ValueId floor = reader_.binary(BinaryOp::floor_divide, value, right);
        value = op == "mod" ? reader_.binary(BinaryOp::subtract, value,
                                             reader_.binary(BinaryOp::multiply, floor, right))
                            : floor;
      }
    }
    return value;
  }

  ir::ValueId atom(Cursor& at) {
    bool is_negative = false;
    while (at.accept("-")) is_negative = !is_negative;
    ir::ValueId value = ir::none;
    if (at.accept("symbol") || at.is("(")) {
      Cursor inside = at.group("(");
      value = sum(inside);
      inside.finish();
    } else if (const auto variable = variables_.find(at.peek()); variable != variables_.end()) {
      at.skip();
      value = variable->second;
    } else {
      value = reader_.index(at);
    }
    return is_negative ? negated(value) : value;
  }

  BodyReader& reader_;
  std::unordered_map<std::string_view, ir::ValueId> variables_;
};

/// Reads a map, and combines its results with `op`.
ir::ValueId read_reduced_map(BodyReader& reader, Statement& at, BinaryOp op) {
  const ValueIds values = ExpressionReader(reader).applied_map(at);
  if (values.empty()) at.refuse(Kind::invalid, "the map of this {} has no result", at.name);
  ir::ValueId result = values.front();
  for (std::size_t i = 1; i < values.size(); ++i) result = reader.binary(op, result, values[i]);
  return result;
}

ir::ValueId read_bound(BodyReader& reader, Statement& op, BinaryOp combined_by) {
  op.accept(combined_by == BinaryOp::maximum ? "max" : "min");
  return op.is(TokenKind::attribute) || op.is("affine_map")
             ? read_reduced_map(reader, op, combined_by)
             : reader.index(op);
}

}  // namespace

void read_affine(BodyReader& reader, Statement& op) {
  if (op.name == "affine.for") {
    const std::string_view counter = op.take(TokenKind::value, "the loop's index");
    op.expect("=");
    ValueIds bounds = {read_bound(reader, op, BinaryOp::maximum)};
    op.expect("to");
    bounds.push_back(read_bound(reader, op, BinaryOp::minimum));
    bounds.push_back(reader.integer(DType::index, op.accept("step") ? op.integer() : 1));
    read_loop(reader, op, counter, bounds);
  } else if (op.name == "affine.apply" || op.name == "affine.min" || op.name == "affine.max") {
    reader.bind(
        op, {read_reduced_map(reader, op,
                              op.name == "affine.min" ? BinaryOp::minimum : BinaryOp::maximum)});
  } else if (op.name == "affine.load" || op.name == "affine.store") {
    read_access(reader, op,
                [&](const Cursor& list) { return ExpressionReader(reader).list(list); });
  } else {
    op.refuse_unknown();
  }
}

}  // namespace ironsand::mlir::reading
