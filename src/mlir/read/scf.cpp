// This reads the `scf` dialect: counted loops, branches, and loops that test a condition.

#include "ironsand/design/control_flow.hpp"
#include "mlir/read/body.hpp"

namespace ironsand::mlir::reading {
namespace {

struct Carried {
  std::vector<Cursor> names;
  ValueIds initial;
};

/// `(%name = %initial, ...)`
Carried read_carried(BodyReader& reader, Cursor list) {
  Carried carried;
  list.each([&](Cursor& at) {
    carried.names.push_back(at);
    at.take(TokenKind::value, "a name");
    at.expect("=");
    carried.initial.push_back(reader.number(at));
  });
  return carried;
}

void bind_each(BodyReader& reader, const std::vector<Cursor>& names, const ValueIds& values) {
  for (std::size_t i = 0; i < names.size(); ++i)
    reader.names.bind(names[i].peek(), {ValueName{values[i]}}, names[i]);
}

ValueIds new_like(BodyReader& reader, const ValueIds& models) {
  ValueIds made;
  for (const ir::ValueId model : models) made.push_back(reader.new_number(reader.dtype_of(model)));
  return made;
}

/// Reads a block, and returns what it yields.
ValueIds read_yielding(BodyReader& reader, TextBlock block) {
  Statement* last = reader.read_all(block.statements);
  if (last == nullptr) return {};
  if (!last->name.ends_with(".yield")) last->refuse_unknown();
  ValueIds yielded = reader.numbers(*last);
  last->skip_types();
  last->finish();
  return yielded;
}

/// A loop's attributes only tune the device's code.
void skip_hints(Statement& op) {
  op.accept("attributes");
  op.read_attributes();
  op.all_attributes();
}

void read_for(BodyReader& reader, Statement& op) {
  const std::string_view counter = op.take(TokenKind::value, "the loop's index");
  ValueIds bounds;
  for (const std::string_view word : {"=", "to", "step"}) {
    op.expect(word);
    bounds.push_back(reader.number(op));
  }
  read_loop(reader, op, counter, bounds);
}

void read_if(BodyReader& reader, Statement& op) {
  ir::If branch{reader.number(op), {}, {}};
  reader.require_dtype(branch.condition, DType::i1, op);
  if (op.accept("->")) op.types();
  branch.then = reader.nested(
      op, [&] { branch.then_yielded = read_yielding(reader, block_of(op.group("{"))); });
  if (op.accept("else"))
    branch.otherwise = reader.nested(
        op, [&] { branch.else_yielded = read_yielding(reader, block_of(op.group("{"))); });
  skip_hints(op);
  reader.bind(op, add_branch(reader, op, std::move(branch)));
}

/// Reads the cases that are left of an `scf.index_switch`, each in the `else` of the one before.
ValueIds read_cases(BodyReader& reader, Statement& op, ir::ValueId chosen) {
  if (op.accept("default")) return read_yielding(reader, block_of(op.group("{")));
  op.expect("case");
  ir::If branch{
      reader.binary(BinaryOp::equal, chosen, reader.integer(DType::index, op.integer())), {}, {}};
  branch.then = reader.nested(
      op, [&] { branch.then_yielded = read_yielding(reader, block_of(op.group("{"))); });
  branch.otherwise =
      reader.nested(op, [&] { branch.else_yielded = read_cases(reader, op, chosen); });
  return add_branch(reader, op, std::move(branch));
}

void read_index_switch(BodyReader& reader, Statement& op) {
  const ir::ValueId chosen = reader.index(op);
  skip_hints(op);
  if (op.accept("->")) op.types();
  ValueIds results;
  reader.inlined(op, false, [&] { results = read_cases(reader, op, chosen); });
  reader.bind(op, results);
}

void read_region(BodyReader& reader, Statement& op) {
  if (op.accept("->")) op.types();
  op.accept("no_inline");
  std::vector<Meaning> results;
  reader.inlined(op, false, [&] { results = read_blocks(reader, op.group("{"), op); });
  skip_hints(op);
  reader.names.bind_results(op, std::move(results));
}

void read_while(BodyReader& reader, Statement& op) {
  const Carried carried = op.is("(") ? read_carried(reader, op.group("(")) : Carried();
  op.expect(":");
  op.types();
  op.expect("->");
  op.types();
  TextBlock before = block_of(op.group("{"));
  op.expect("do");
  TextBlock after = block_of(op.group("{"));
  skip_hints(op);
  ValueIds passed;
  const auto test = [&](const ValueIds& values) {
    const Names::Scope scope(reader.names);
    bind_each(reader, carried.names, values);
    Statement* last = reader.read_all(before.statements);
    if (last == nullptr || last->name != "scf.condition")
      op.refuse(Kind::invalid, "the first region of scf.while must end in scf.condition");
    Cursor condition = last->group("(");
    const ir::ValueId proceeds = reader.number(condition);
    condition.finish();
    passed = reader.numbers(*last);
    last->skip_types();
    last->finish();
    return LoopTest{proceeds, passed};
  };
  const auto rest = [&] {
    if (after.parameters.size() != passed.size())
      op.refuse(Kind::invalid, "scf.condition passes {} to a block that takes {}",
                counted(std::ssize(passed), "value"), after.parameters.size());
    for (std::size_t i = 0; i < passed.size(); ++i)
      reader.names.bind(after.parameters[i].name, {ValueName{passed[i]}},
                        after.parameters[i].start);
    return read_yielding(reader, std::move(after));
  };
  reader.bind(op, add_while(reader, op, carried.initial, test, rest));
}

}  // namespace

void require_like(const BodyReader& reader, const ValueIds& given, const ValueIds& models,
                  const Statement& op) {
  if (given.size() != models.size())
    op.refuse(Kind::invalid, "this {} needs {} from its block, which yields {}", op.name,
              counted(std::ssize(models), "value"), given.size());
  for (std::size_t i = 0; i < given.size(); ++i)
    reader.require_dtype(given[i], reader.dtype_of(models[i]), op);
}

ValueIds add_branch(BodyReader& reader, const Statement& op, ir::If branch) {
  require_like(reader, branch.else_yielded, branch.then_yielded, op);
  ValueIds results = branch.results = new_like(reader, branch.then_yielded);
  reader.emit(std::move(branch));
  return results;
}

void read_loop(BodyReader& reader, Statement& op, std::string_view counter,
               const ValueIds& bounds) {
  const DType dtype = reader.dtype_of(bounds[0]);
  if (!is_integer(dtype)) op.refuse(Kind::invalid, "a loop's bounds must be integers");
  ValueIds indices;
  for (const ir::ValueId bound : bounds) {
    reader.require_dtype(bound, dtype, op);
    const auto known = dtype == DType::index ? std::nullopt : reader.info(bound).constant;
    indices.push_back(known ? reader.constant(DType::index, *known)
                            : reader.cast(bound, DType::index));
  }
  if (const auto step = reader.info(indices[2]).constant; step && step->integer < 1)
    op.refuse(Kind::invalid, "the step of a loop must be positive, not {}", step->integer);
  Carried carried;
  if (op.accept("iter_args")) {
    carried = read_carried(reader, op.group("("));
    op.expect("->");
    op.types();
  }
  op.skip_types();
  ir::For loop{reader.new_number(DType::index),
               indices[0],
               indices[1],
               indices[2],
               carried.initial,
               new_like(reader, carried.initial),
               {},
               new_like(reader, carried.initial),
               {}};
  loop.body = reader.nested(op, [&] {
    reader.names.bind(counter, {ValueName{reader.cast(loop.index, dtype)}}, op);
    bind_each(reader, carried.names, loop.carried);
    loop.yielded = read_yielding(reader, block_of(op.group("{")));
  });
  skip_hints(op);
  require_like(reader, loop.yielded, loop.carried, op);
  reader.bind(op, loop.results);
  reader.emit(std::move(loop));
}

ir::For open_ended_loop(BodyReader& reader, const ValueIds& initial) {
  return {reader.new_number(DType::index),
          reader.integer(DType::index, 0),
          reader.integer(DType::index, forever),
          reader.integer(DType::index, 1),
          initial,
          new_like(reader, initial),
          {},
          new_like(reader, initial),
          {}};
}

ValueIds add_while(BodyReader& reader, const Statement& op, const ValueIds& initial,
                   const std::function<LoopTest(const ValueIds&)>& test,
                   const std::function<ValueIds()>& rest) {
  if (!reader.is_core())
    op.refuse(Kind::unsupported, "a loop that tests a condition outside a core; use scf.for");
  ir::For loop = open_ended_loop(reader, initial);
  LoopTest tested;
  loop.body = reader.nested(op, [&] {
    tested = test(loop.carried);
    reader.require_dtype(tested.proceeds, DType::i1, op);
    ir::If branch{tested.proceeds, {}, {}, {}, {}, loop.carried};
    branch.then = reader.nested(op, [&] { branch.then_yielded = rest(); });
    require_like(reader, branch.then_yielded, loop.carried, op);
    if (branch.then.empty()) {
      loop.yielded = branch.then_yielded;
    } else {
      loop.yielded = branch.results = new_like(reader, loop.carried);
      reader.emit(std::move(branch));
    }
  });
  loop.proceeds = tested.proceeds;
  // The results are carried out of the loop beside its own values.
  ValueIds results;
  for (const ir::ValueId value : tested.results) {
    const DType dtype = reader.dtype_of(value);
    loop.initial.push_back(reader.constant(dtype, {}));
    loop.carried.push_back(reader.new_number(dtype));
    loop.yielded.push_back(value);
    results.push_back(loop.results.emplace_back(reader.new_number(dtype)));
  }
  reader.emit(std::move(loop));
  return results;
}

void read_scf(BodyReader& reader, Statement& op) {
  if (op.name == "scf.for") return read_for(reader, op);
  if (op.name == "scf.if") return read_if(reader, op);
  if (op.name == "scf.while") return read_while(reader, op);
  if (op.name == "scf.index_switch") return read_index_switch(reader, op);
  if (op.name == "scf.execute_region") return read_region(reader, op);
  op.refuse_unknown();
}

}  // namespace ironsand::mlir::reading
