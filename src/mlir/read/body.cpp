#include "mlir/read/body.hpp"

#include <array>
#include <utility>

#include "design/ir_checks.hpp"
#include "design/operands.hpp"
#include "mlir/write/text.hpp"

namespace ironsand::mlir::reading {
namespace {

struct DialectReader {
  std::string_view prefix;
  void (*read)(BodyReader&, Statement&);
};

constexpr auto dialect_readers = std::to_array<DialectReader>({
    {"arith.", read_arith},
    {"math.", read_arith},
    {"builtin.", read_arith},
    {"index.cast", read_arith},
    {"memref.", read_memref},
    {"llvm.", read_memref},
    {"aie.", read_aie},
    {"aiex.npu.", read_npu},
    {"aiex.", read_aiex},
    {"scf.", read_scf},
    {"affine.", read_affine},
    {"func.", read_func},
    {"call", read_func},
});

bool ends_block(std::string_view name) {
  constexpr std::array names = {"scf.yield", "scf.condition", "affine.yield", "func.return",
                                "return",    "aie.end",       "cf.br",        "cf.cond_br"};
  return std::ranges::find(names, name) != names.end();
}

}  // namespace

BodyReader::BodyReader(Context& device, ir::TileId core_tile, Location line)
    : context(device), design(device.design), names(device.names), tile(core_tile), where(line) {}

void BodyReader::add_parameter(const Parameter& parameter) {
  Cursor type = parameter.start;
  type.take(TokenKind::value, "a parameter's name");
  type.skip();
  const ir::ValueId id = parameter.type.sort == WrittenType::Sort::number
                             ? new_number(type.number_type())
                             : new_array(type.array_type(), ir::none, ir::none);
  ++body_.parameter_count;
  names.bind(parameter.name, {ValueName{id}}, parameter.start);
}

void BodyReader::read(Statement& statement) {
  const Location outer = std::exchange(where, statement.where);
  const auto* const dialect = std::ranges::find_if(dialect_readers, [&](const DialectReader& own) {
    return statement.name.starts_with(own.prefix);
  });
  if (dialect == dialect_readers.end()) statement.refuse_unknown();
  dialect->read(*this, statement);
  statement.finish();
  where = outer;
}

Statement* BodyReader::read_all(std::vector<Statement>& statements) {
  for (Statement& statement : statements) {
    if (!ends_block(statement.name)) {
      read(statement);
    } else if (&statement == &statements.back()) {
      return &statement;
    } else {
      statement.refuse(Kind::invalid, "{} must be the last operation of its block", statement.name);
    }
  }
  return nullptr;
}

ir::Block BodyReader::nested(const Statement& owner, const std::function<void()>& fill) {
  if (++depth_ > ir::max_nesting)
    owner.refuse(Kind::unsupported, "loops and branches nested more than {} deep", ir::max_nesting);
  ir::Block block;
  ir::Block* outer = std::exchange(block_, &block);
  const Names::Scope scope(names);
  fill();
  block_ = outer;
  --depth_;
  return block;
}

void BodyReader::inlined(const Statement& owner, bool is_isolated,
                         const std::function<void()>& fill) {
  constexpr int max_calls = 32;
  if (++inlined_depth_ > max_calls)
    owner.refuse(Kind::unsupported,
                 "a function that calls itself, or calls nested more than {} deep", max_calls);
  const Names::Scope scope(names, is_isolated);
  fill();
  --inlined_depth_;
}

/// Goes backwards, so that a value is looked at after everything that uses it.
void BodyReader::drop_absorbed(ir::Block& block, std::vector<int>& uses) {
  ir::Block kept;
  kept.reserve(block.size());
  for (auto op = block.rbegin(); op != block.rend(); ++op) {
    const ValueIds operands = ir::operands_of(*op);
    if (op->as<ir::Constant>() || op->as<ir::Binary>() || op->as<ir::Reinterpret>()) {
      const ir::ValueId result = ir::results_of(*op).front();
      if (is_absorbed_[result] && uses[result] == 0) {
        for (const ir::ValueId operand : operands) absorb(operand);
        continue;
      }
    }
    for (const ir::ValueId operand : operands) ++uses[operand];
    if (auto* loop = op->as<ir::For>()) drop_absorbed(loop->body, uses);
    if (auto* branch = op->as<ir::If>()) {
      drop_absorbed(branch->otherwise, uses);
      drop_absorbed(branch->then, uses);
    }
    kept.push_back(std::move(*op));
  }
  std::ranges::reverse(kept);
  block = std::move(kept);
}

ir::Body BodyReader::finish() {
  std::vector<int> uses(body_.values.size());
  drop_absorbed(body_.block, uses);
  return std::move(body_);
}

ir::ValueId BodyReader::value_of(const Meaning& meaning, const Cursor& at) {
  if (const auto* value = std::get_if<ValueName>(&meaning)) return value->id;
  if (const auto* outer = std::get_if<OuterConstant>(&meaning))
    return constant(outer->dtype, outer->value);
  const auto* buffer = std::get_if<BufferName>(&meaning);
  if (buffer == nullptr) at.fail_expecting("a number or an array");
  const ir::ValueId id = new_array(design.buffers[buffer->id].type, buffer->id, ir::none);
  emit(ir::BufferRef{id, buffer->id});
  first_mentions_[id] = mentioned_.try_emplace(buffer->id, id).first->second;
  return id;
}

ir::ValueId BodyReader::first_mention(ir::ValueId array) const {
  const auto found = first_mentions_.find(array);
  return found == first_mentions_.end() ? array : found->second;
}

ir::ValueId BodyReader::number(Cursor& at) {
  const Cursor start = at;
  const ir::ValueId id = value_of(names.read(at), start);
  if (!info(id).type.is_scalar())
    start.fail(Kind::unsupported,
               "an array here; only a number can be computed with, chosen or carried");
  return id;
}

ir::ValueId BodyReader::array(Cursor& at) {
  const Cursor start = at;
  if (!is_core()) start.fail(Kind::unsupported, "reading or writing memory outside a core");
  const ir::ValueId id = value_of(names.read(at), start);
  if (info(id).type.is_scalar()) start.fail_expecting("an array");
  return id;
}

ValueIds BodyReader::numbers(Cursor& at) {
  ValueIds ids;
  for (bool more = at.is(TokenKind::value); more; more = at.accept(",")) ids.push_back(number(at));
  return ids;
}

ir::ValueId BodyReader::index(Cursor& at) {
  if (!at.is(TokenKind::value)) return integer(DType::index, at.integer());
  const Cursor start = at;
  const ir::ValueId id = number(at);
  if (dtype_of(id) != DType::index)
    start.fail(Kind::invalid, "{:.60} is {}, and an index is needed", start.peek(),
               type_text(dtype_of(id)));
  return id;
}

ir::Extent BodyReader::extent(Cursor& at) {
  if (!at.is(TokenKind::value)) return {at.integer()};
  const Cursor start = at;
  const ir::ValueId id = number(at);
  if (!is_integer(dtype_of(id))) start.fail_expecting("an integer");
  const auto known = info(id).constant;
  if (!known) return {.value = id};
  absorb(id);
  return {known->integer};
}

std::vector<ir::Extent> BodyReader::extents(Cursor list) {
  std::vector<ir::Extent> all;
  list.each([&](Cursor& item) { all.push_back(extent(item)); });
  return all;
}

std::int64_t BodyReader::fixed(Cursor& at) {
  const Cursor start = at;
  const ir::Extent own = extent(at);
  if (!own.is_fixed())
    start.fail(Kind::unsupported, "a computed number here; {:.60} must be a constant",
               start.peek());
  return own.constant;
}

int BodyReader::fixed_small(Cursor& at) {
  const Cursor start = at;
  const std::int64_t own = fixed(at);
  if (!std::in_range<int>(own)) start.fail(Kind::invalid, "{} does not fit 32 bits", own);
  return static_cast<int>(own);
}

void BodyReader::require_dtype(ir::ValueId id, DType wanted, const Statement& user) const {
  if (dtype_of(id) != wanted)
    user.refuse(Kind::invalid, "{} is given {} where it needs {}", user.name,
                type_text(dtype_of(id)), type_text(wanted));
}

ir::ValueId BodyReader::new_value(ir::ValueInfo value) {
  body_.values.push_back(std::move(value));
  is_absorbed_.push_back(false);
  return static_cast<ir::ValueId>(body_.values.size()) - 1;
}

ir::ValueId BodyReader::new_number(DType dtype) { return new_value({.type = {dtype}}); }

ir::ValueId BodyReader::new_array(const Type& type, ir::BufferId buffer, ir::EndId end) {
  return new_value({type, ir::dense_strides(type.shape), buffer, end,
                    static_cast<ir::ValueId>(body_.values.size())});
}

ir::ValueId BodyReader::constant(DType dtype, Scalar value) {
  const ir::ValueId id = new_value({.type = {dtype}, .constant = value});
  emit(ir::Constant{id, value});
  return id;
}

ir::ValueId BodyReader::cast(ir::ValueId source, DType to) {
  if (dtype_of(source) == to) return source;
  const ir::ValueId id = new_number(to);
  emit(ir::Cast{id, source});
  return id;
}

ir::ValueId BodyReader::binary(BinaryOp op, ir::ValueId left, ir::ValueId right) {
  const ir::Binary made{new_number(ir::is_comparison(op) ? DType::i1 : dtype_of(left)), op, left,
                        right};
  binaries_.emplace(made.result, made);
  emit(made);
  return made.result;
}

ir::ValueId BodyReader::unary(ir::UnaryOp op, ir::ValueId source, DType to) {
  const ir::ValueId id = new_number(to);
  emit(ir::Unary{id, op, source});
  return id;
}

ir::ValueId BodyReader::select(ir::ValueId condition, ir::ValueId if_true, ir::ValueId if_false) {
  const ir::ValueId id = new_number(dtype_of(if_true));
  emit(ir::Select{id, condition, if_true, if_false});
  return id;
}

ir::Extent BodyReader::combine(BinaryOp op, const ir::Extent& left, const ir::Extent& right,
                               const Statement& user) {
  const bool adds = op == BinaryOp::add;
  if (left.is_fixed() && right.is_fixed()) {
    std::int64_t result = 0;
    if (adds ? __builtin_add_overflow(left.constant, right.constant, &result)
             : __builtin_mul_overflow(left.constant, right.constant, &result))
      user.refuse(Kind::invalid, "a number of this {} does not fit 64 bits", user.name);
    return {result};
  }
  for (const auto& [one, other] : {std::pair(left, right), std::pair(right, left)}) {
    if (one.is_fixed() && one.constant == (adds ? 0 : 1)) return other;
    if (one.is_fixed() && one.constant == 0) return one;
  }
  const auto wide = [&](const ir::Extent& own) {
    return own.is_fixed() ? integer(DType::i64, own.constant) : cast(own.value, DType::i64);
  };
  const ir::ValueId first = wide(left), second = wide(right);
  const ir::ValueId result = binary(op, first, second);
  absorb(result);
  return {.value = result};
}

void BodyReader::bind(const Statement& statement, const ValueIds& results) {
  std::vector<Meaning> meanings;
  meanings.reserve(results.size());
  for (const ir::ValueId id : results) meanings.emplace_back(ValueName{id});
  names.bind_results(statement, std::move(meanings));
}

const ir::Binary* BodyReader::binary_that_made(ir::ValueId id) const {
  const auto found = binaries_.find(id);
  return found == binaries_.end() ? nullptr : &found->second;
}

}  // namespace ironsand::mlir::reading
