// This reads the `arith` dialect, and the few operations of `math` that the IR has. In MLIR the
// operation says whether integers have a sign, and in the IR the dtype does, so casts are added.

#include <array>

#include "mlir/read/body.hpp"
#include "mlir/spellings.hpp"
#include "mlir/write/text.hpp"

namespace ironsand::mlir::reading {
namespace {

/// Steps over what lies between an operation's operands and its type. The flags only allow a
/// compiler more freedom, so the exact result is one that they allow.
DType read_operand_type(Statement& op) {
  while (op.accept("overflow") || op.accept("fastmath") || op.accept("exact") || op.accept("nneg"))
    op.skip_angles();
  op.read_attributes();
  op.attribute("fastmath");
  op.expect(":");
  return op.number_type();
}

/// The dtype in which the IR does `op` with or without a sign.
DType working_dtype(BinaryOp op, DType dtype, bool without_sign, const Statement& user) {
  if (acts_unsigned(op, dtype) == without_sign) return dtype;
  if (dtype == DType::index) return without_sign ? DType::u64 : DType::i64;
  if (dtype == DType::i1) user.refuse(Kind::unsupported, "{} on i1", user.name);
  return without_sign ? ir::as_unsigned(dtype) : ir::signless(dtype);
}

std::optional<ir::ValueId> tabled_binary(BodyReader& reader, const Statement& op,
                                         std::string_view spelling, ir::ValueId left,
                                         ir::ValueId right) {
  const DType dtype = reader.dtype_of(left);
  for (std::size_t row = 0; row < binary_names.size(); ++row) {
    const BinarySpelling& names = binary_names[row];
    const auto which = static_cast<BinaryOp>(row);
    if (is_float(dtype) ? spelling != names.real
                        : spelling != names.with_sign && spelling != names.without_sign)
      continue;
    const bool has_one_form = is_float(dtype) || names.with_sign == names.without_sign;
    const DType working =
        has_one_form ? dtype : working_dtype(which, dtype, spelling == names.without_sign, op);
    left = reader.cast(left, working);
    right = reader.cast(right, working);
    const ir::ValueId result = reader.binary(which, left, right);
    return ir::is_comparison(which) ? result : reader.cast(result, dtype);
  }
  return std::nullopt;
}

ir::ValueId negation(BodyReader& reader, ir::ValueId truth) {
  return reader.binary(BinaryOp::bit_xor, truth, reader.integer(DType::i1, 1));
}

/// The operations that the IR spells with several of its own.
std::optional<ir::ValueId> composed_binary(BodyReader& reader, const Statement& op,
                                           std::string_view spelling, ir::ValueId left,
                                           ir::ValueId right) {
  const DType dtype = reader.dtype_of(left);
  const auto is_number = [&](ir::ValueId id) { return reader.binary(BinaryOp::equal, id, id); };
  if (!is_float(dtype)) {
    if (spelling != "ceildivsi" && spelling != "ceildivui") return std::nullopt;
    // The quotient is rounded down, and one is added unless it was exact.
    const ir::ValueId floor =
        *tabled_binary(reader, op, spelling == "ceildivsi" ? "floordivsi" : "divui", left, right);
    const ir::ValueId is_inexact =
        reader.binary(BinaryOp::not_equal, reader.binary(BinaryOp::multiply, floor, right), left);
    return reader.binary(BinaryOp::add, floor, reader.cast(is_inexact, dtype));
  }
  if (spelling == "maxf" || spelling == "minf")
    return reader.binary(spelling == "maxf" ? BinaryOp::maximum : BinaryOp::minimum, left, right);
  if (spelling == "maxnumf" || spelling == "minnumf") {
    const ir::ValueId first = reader.select(is_number(left), left, right);
    const ir::ValueId second = reader.select(is_number(right), right, left);
    return reader.binary(spelling == "maxnumf" ? BinaryOp::maximum : BinaryOp::minimum, first,
                         second);
  }
  if (spelling == "cmpf ord,") {
    const ir::ValueId first = is_number(left);
    return reader.binary(BinaryOp::bit_and, first, is_number(right));
  }
  // A comparison that is true with a NaN is the negation of one that is false with it.
  constexpr std::array<std::array<std::string_view, 2>, 7> opposites = {{
      {"cmpf ueq,", "cmpf one,"},
      {"cmpf une,", "cmpf oeq,"},
      {"cmpf ult,", "cmpf oge,"},
      {"cmpf ule,", "cmpf ogt,"},
      {"cmpf ugt,", "cmpf ole,"},
      {"cmpf uge,", "cmpf olt,"},
      {"cmpf uno,", "cmpf ord,"},
  }};
  for (const auto& [unordered, ordered] : opposites) {
    if (spelling != unordered) continue;
    const auto opposite = tabled_binary(reader, op, ordered, left, right);
    return negation(reader,
                    opposite ? *opposite : *composed_binary(reader, op, ordered, left, right));
  }
  return std::nullopt;
}

void read_binary(BodyReader& reader, Statement& op) {
  std::string spelling(op.name.substr(op.name.find('.') + 1));
  if (spelling == "cmpi" || spelling == "cmpf") {
    spelling += " " + op.keyword() + ",";
    op.expect(",");
  }
  if (!op.name.starts_with("arith.") || !op.is(TokenKind::value) || op.peek(1) != "," ||
      op.peek(3) == ",")
    op.refuse_unknown();
  if (Cursor first = op; spelling == "addi") {
    if (Meaning meaning = reader.names.read(first);
        auto* address = std::get_if<Address>(&meaning)) {
      op.skip();
      op.skip();
      address->terms.push_back(reader.index(op));
      op.source().charge(op.token(), std::ssize(address->terms));
      read_operand_type(op);
      return reader.names.bind_results(op, {std::move(meaning)});
    }
  }
  const ir::ValueId left = reader.number(op);
  op.expect(",");
  const ir::ValueId right = reader.number(op);
  const DType dtype = read_operand_type(op);
  reader.require_dtype(left, dtype, op);
  reader.require_dtype(right, dtype, op);
  auto result = tabled_binary(reader, op, spelling, left, right);
  if (!result) result = composed_binary(reader, op, spelling, left, right);
  if (!result)
    op.refuse(Kind::unsupported, "the operation 'arith.{:.60}' on {}",
              spelling.substr(0, spelling.find(',')), type_text(dtype));
  reader.bind(op, {*result});
}

struct Conversion {
  std::string_view name;
  ir::Domain from, to;
  bool reads_unsigned = false, writes_unsigned = false;
};

constexpr auto conversions = std::to_array<Conversion>({
    {"arith.extsi", ir::Domain::integers, ir::Domain::integers},
    {"arith.extui", ir::Domain::integers, ir::Domain::integers, true},
    {"arith.trunci", ir::Domain::integers, ir::Domain::integers, true},
    {"arith.index_cast", ir::Domain::integers, ir::Domain::integers},
    {"arith.index_castui", ir::Domain::integers, ir::Domain::integers, true},
    {"index.casts", ir::Domain::integers, ir::Domain::integers},
    {"index.castu", ir::Domain::integers, ir::Domain::integers, true},
    {"arith.sitofp", ir::Domain::integers, ir::Domain::floats},
    {"arith.uitofp", ir::Domain::integers, ir::Domain::floats, true},
    {"arith.fptosi", ir::Domain::floats, ir::Domain::integers},
    {"arith.fptoui", ir::Domain::floats, ir::Domain::integers, false, true},
    {"arith.extf", ir::Domain::floats, ir::Domain::floats},
    {"arith.truncf", ir::Domain::floats, ir::Domain::floats},
    {"arith.bitcast", ir::Domain::numbers, ir::Domain::numbers},
    {"builtin.unrealized_conversion_cast", ir::Domain::integers, ir::Domain::integers},
});

void read_conversion(BodyReader& reader, Statement& op, const Conversion& how) {
  const Cursor start = op;
  Meaning meaning = reader.names.read(op);
  const DType from = read_operand_type(op);
  op.expect("to");
  const DType to = op.number_type();
  if (std::holds_alternative<Address>(meaning))
    return reader.names.bind_results(op, {std::move(meaning)});
  Cursor operand = start;
  ir::ValueId value = reader.number(operand);
  reader.require_dtype(value, from, op);
  const bool keeps_bits = op.name == "arith.bitcast" || op.name.starts_with("builtin.");
  if (!ir::is_in(how.from, from) || !ir::is_in(how.to, to) ||
      (keeps_bits && size_of(from) != size_of(to)))
    op.refuse(Kind::invalid, "{} cannot convert {} to {}", op.name, type_text(from), type_text(to));
  if (op.name == "arith.bitcast")
    return reader.bind(op, {reader.unary(ir::UnaryOp::bitcast, value, to)});
  if (how.reads_unsigned) {
    value = reader.cast(value, ir::as_unsigned(from));
  } else if (from == DType::i1) {
    // With a sign, true is -1.
    value = reader.unary(ir::UnaryOp::negate, reader.cast(value, DType::i32), DType::i32);
  }
  if (how.writes_unsigned) value = reader.cast(value, ir::as_unsigned(to));
  reader.bind(op, {reader.cast(value, to)});
}

void read_unary(BodyReader& reader, Statement& op, ir::UnaryOp which) {
  const ir::ValueId source = reader.number(op);
  const DType dtype = read_operand_type(op);
  reader.require_dtype(source, dtype, op);
  if (is_float(dtype) == (op.name == "math.absi"))
    op.refuse(Kind::invalid, "{} does not take {}", op.name, type_text(dtype));
  reader.bind(op, {reader.unary(which, source, dtype)});
}

void read_select(BodyReader& reader, Statement& op) {
  const ValueIds operands = reader.numbers(op);
  if (operands.size() != 3)
    op.refuse(Kind::invalid, "arith.select takes a condition and two values");
  DType dtype = read_operand_type(op);
  if (op.accept(",")) dtype = op.number_type();
  reader.require_dtype(operands[0], DType::i1, op);
  reader.require_dtype(operands[1], dtype, op);
  reader.require_dtype(operands[2], dtype, op);
  reader.bind(op, {reader.select(operands[0], operands[1], operands[2])});
}

}  // namespace

OuterConstant read_constant(Statement& op) {
  op.read_attributes();
  if (op.is("dense")) op.refuse(Kind::unsupported, "a constant vector or tensor");
  // The type comes second, and says how the number is to be read.
  Cursor number = op;
  const bool is_truth = op.is("true") || op.is("false");
  op.accept("-");
  op.skip();
  DType dtype = is_truth ? DType::i1
                : number.peek(number.is("-") ? 1 : 0).find('.') != std::string_view::npos
                    ? DType::f64
                    : DType::i64;
  if (op.accept(":")) dtype = op.number_type();
  return {dtype, number.literal(dtype)};
}

void read_arith(BodyReader& reader, Statement& op) {
  if (op.name == "arith.constant") {
    const auto [dtype, value] = read_constant(op);
    return reader.bind(op, {reader.constant(dtype, value)});
  }
  if (op.name == "arith.select") return read_select(reader, op);
  if (const auto* how = std::ranges::find(conversions, op.name, &Conversion::name);
      how != conversions.end())
    return read_conversion(reader, op, *how);
  if (op.name == "math.absi") return read_unary(reader, op, ir::UnaryOp::absolute);
  if (const auto* name = std::ranges::find(float_unary_names, op.name);
      name != float_unary_names.end())
    return read_unary(reader, op, static_cast<ir::UnaryOp>(name - float_unary_names.begin()));
  read_binary(reader, op);
}

}  // namespace ironsand::mlir::reading
