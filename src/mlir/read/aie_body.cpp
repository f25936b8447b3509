// This reads the operations of the `aie` dialect that stand in bodies: fifos and locks in a core,
// and the operations with which a sequence starts a trace.

#include "mlir/read/body.hpp"
#include "mlir/spellings.hpp"
#include "mlir/write/text.hpp"

namespace ironsand::mlir::reading {
namespace {

/// Reads `@fifo(Consume, 1)`, and returns the end and the count.
std::pair<ir::EndId, int> read_fifo_port(BodyReader& reader, Statement& op) {
  constexpr Spellings<2> sides = {"Produce", "Consume"};
  constexpr int most_objects = 4096;
  op.read_attributes();
  const ir::FifoId fifo = Context::find(reader.context.fifos, op, "fifo");
  Cursor at = op.group("(");
  const bool is_producer = at.choice(sides) == 0;
  at.expect(",");
  const int count = at.small();
  at.finish();
  const std::string& name = reader.design.fifos[fifo].name();
  if (count < 1 || count > most_objects)
    op.refuse(Kind::invalid, "{} takes 1 to {} objects of '{:.60}', not {}", op.name, most_objects,
              name, count);
  const auto end = reader.context.end_on(fifo, is_producer, reader.tile, op);
  if (!end)
    op.refuse(Kind::invalid, "'{:.60}' has no {} on this core's tile, or only one that is linked",
              name, is_producer ? "producer" : "consumer");
  return {*end, count};
}

void read_acquire(BodyReader& reader, Statement& op) {
  const auto [end, count] = read_fifo_port(reader, op);
  op.source().charge(op.token(), std::int64_t{8} * (count - 1));
  ir::Acquire acquire{end, {}};
  for (int i = 0; i < count; ++i)
    acquire.results.push_back(reader.new_array(reader.design.type_of(end), ir::none, end));
  op.expect(":");
  // Newer text has the objects themselves as results.
  const std::vector<WrittenType> types = op.types();
  if (!types.empty() && types.front().sort == WrittenType::Sort::array) {
    reader.bind(op, acquire.results);
  } else {
    reader.names.bind_results(op, {Window{acquire.results.front(), count}});
  }
  reader.emit(std::move(acquire));
}

void read_object(BodyReader& reader, Statement& op) {
  const auto window = reader.names.read_as<Window>(op, "the result of an acquire");
  Cursor at = op.group("[");
  const int position = at.small();
  at.finish();
  if (position < 0 || position >= window.count)
    op.refuse(Kind::out_of_bounds, "there is no object {} among the {} that were acquired",
              position, window.count);
  op.skip_types();
  op.expect("->");
  const Type type = op.array_type();
  const Type& held = reader.info(window.first).type;
  if (type != held)
    op.refuse(Kind::invalid, "these objects are {}, not {}", type_text(held), type_text(type));
  reader.bind(op, {window.first + position});
}

void read_trace_buffer(BodyReader& reader, Statement& op) {
  op.read_attributes();
  // Older text gives the same settings without braces.
  std::map<std::string, Cursor> bare;
  while (op.is(TokenKind::word)) {
    const std::string key = op.keyword();
    op.expect("=");
    bare.emplace(key, op);
    op.accept("-");
    op.skip();
  }
  const auto setting = [&](const std::string& key) {
    const auto given = bare.extract(key);
    return given ? std::optional(given.mapped()) : op.attribute(key);
  };
  auto& trace = reader.design.trace;
  if (!trace) trace = ir::TraceRequest{};
  auto bytes = setting("buffer_size"), column = setting("egress_shim_col"),
       last = setting("arg_idx");
  trace->bytes = (bytes ? *bytes : op.required("buffer_size")).integer();
  trace->egress_column = column ? column->small() : 0;
  trace->reuse_output_buffer = op.flag("reuse_output_buffer") || (last && last->integer() == -1);
  setting("routing");
  if (!bare.empty())
    op.refuse(Kind::unsupported, "the setting '{:.40}' of a trace", bare.begin()->first);
}

void start_trace(BodyReader& reader, Statement& op) {
  const ir::TraceUnit& unit = Context::find(reader.context.traces, op, "trace");
  auto& trace = reader.design.trace;
  if (!trace) trace = ir::TraceRequest{EventTraceOptions().bytes, 0, false};
  op.source().charge(op.token(), std::ssize(trace->units));
  const auto is_same = [&](const ir::TraceUnit& other) {
    return other.tile == unit.tile && other.module == unit.module;
  };
  if (std::ranges::none_of(trace->units, is_same)) trace->units.push_back(unit);
}

}  // namespace

ir::UseLock read_use_lock(BodyReader& reader, Statement& op) {
  Cursor at = op.group("(");
  ir::UseLock use{reader.names.lock(at), {}, 1};
  at.expect(",");
  use.action = static_cast<LockAction>(at.choice(lock_action_names));
  if (at.accept(",")) use.amount = reader.fixed_small(at);
  if (at.accept(",") && at.keyword() != "Blocking")
    op.refuse(Kind::unsupported, "a use of a lock that does not block");
  at.finish();
  op.read_attributes();
  if (!op.flag("acq_en", true)) op.refuse(Kind::unsupported, "acq_en = false");
  return use;
}

void read_aie(BodyReader& reader, Statement& op) {
  if (!reader.is_core()) {
    if (op.name == "aie.trace.host_config") return read_trace_buffer(reader, op);
    if (op.name == "aie.trace.start_config") return start_trace(reader, op);
  } else if (op.name == "aie.use_lock") {
    const ir::UseLock use = read_use_lock(reader, op);
    if (use.action == LockAction::acquire_exact && reader.context.bare_locks.contains(use.lock))
      reader.design.locks[use.lock].role = ir::Lock::Role::barrier;
    return reader.emit(use);
  } else if (op.name == "aie.objectfifo.acquire") {
    return read_acquire(reader, op);
  } else if (op.name == "aie.objectfifo.subview.access") {
    return read_object(reader, op);
  } else if (op.name == "aie.objectfifo.release") {
    const auto [end, count] = read_fifo_port(reader, op);
    return reader.emit(ir::Release{end, count});
  }
  op.refuse_unknown();
}

}  // namespace ironsand::mlir::reading
