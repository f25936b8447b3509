#include "mlir/read/declarations.hpp"

#include "design/dialect.hpp"
#include "mlir/spellings.hpp"

namespace ironsand::mlir::reading {
namespace {

void read_tile(Context& context, Statement& op) {
  std::optional<TileKind> kind;
  if (op.name == "aie.logical_tile") {
    op.expect("<");
    kind = static_cast<TileKind>(op.choice(tile_kind_names));
    op.expect(">");
  }
  Cursor at = op.group("(");
  const auto coordinate = [&] {
    return kind && at.accept("?") ? std::nullopt : std::optional(at.small());
  };
  const auto column = coordinate();
  at.expect(",");
  const auto row = coordinate();
  at.finish();
  if (!context.design.device.contains(column.value_or(0), row.value_or(0)))
    op.refuse(Kind::placement, "tile {} is not on {}", ir::Tile{{}, column, row, op.where}.text(),
              context.design.device.name());
  // Requests stay apart even at one position, as they do after placement.
  auto id = static_cast<ir::TileId>(context.design.tiles.size());
  if (kind) {
    context.design.tiles.push_back({*kind, column, row, op.where});
    if (column && row) context.tiles.try_emplace({*column, *row}, id);
  } else {
    id = context.tile_at(*column, *row, op.where);
  }
  op.read_attributes();
  ir::Tile& tile = context.design.tiles[id];
  if (auto given = op.attribute("allocation_scheme"))
    tile.allocation = dialect::allocation_scheme(given->string(), op.where);
  if (auto given = op.attribute("controller_id")) tile.controller = read_packet(*given);
  context.names.bind_results(op, {TileName{id}});
}

std::string symbol_attribute(Statement& op) {
  auto name = op.attribute("sym_name");
  return name ? name->string() : "";
}

void read_buffer(Context& context, Statement& op) {
  const ir::TileId tile = read_owner(context, op);
  op.read_attributes();
  op.expect(":");
  ir::Buffer buffer{symbol_attribute(op), tile, op.array_type(), op.where};
  if (op.accept("=")) buffer.initial_value = op.dense(buffer.type);
  if (auto given = op.attribute("initial_value")) buffer.initial_value = given->dense(buffer.type);
  buffer.address = op.small_attribute("address");
  buffer.bank = op.small_attribute("mem_bank");
  if (!op.flag("aligned", true)) op.refuse(Kind::unsupported, "a buffer that is not aligned");
  const auto id = static_cast<ir::BufferId>(context.design.buffers.size());
  if (!buffer.name.empty()) {
    Context::declare(context.buffers, buffer.name, id, op);
  } else if (!op.results.empty()) {
    context.name_hints[id] = op.results.front().name.substr(1);
  }
  context.design.buffers.push_back(std::move(buffer));
  context.names.bind_results(op, {BufferName{id}});
}

void read_lock(Context& context, Statement& op) {
  Cursor at = op.group("(");
  ir::Lock lock{"", context.names.tile(at), op.where};
  if (at.accept(",")) lock.id = at.small();
  at.finish();
  op.read_attributes();
  lock.name = symbol_attribute(op);
  const auto value = op.small_attribute("init");
  lock.initial_value = value.value_or(0);
  const auto id = static_cast<ir::LockId>(context.design.locks.size());
  if (!value && !lock.id && lock.name.empty()) context.bare_locks.insert(id);
  context.design.locks.push_back(std::move(lock));
  context.names.bind_results(op, {LockName{id}});
}

/// `%tile, DMA : 0`
ir::SwitchPort read_port(const Context& context, Cursor& at) {
  ir::SwitchPort port{context.names.tile(at), "", 0};
  at.expect(",");
  port.bundle = read_bundle(at);
  at.expect(":");
  port.channel = at.small();
  return port;
}

/// A flow between DMAs and cores carries the design's data, and any other is kept apart.
void add_flow(Context& context, ir::ControlFlow flow) {
  const auto is_data = [](const ir::SwitchPort& port) {
    return port.bundle == "DMA" || port.bundle == "Core";
  };
  if (!is_data(flow.source) || !std::ranges::all_of(flow.targets, is_data))
    return context.design.control_flows.push_back(std::move(flow));
  const auto port_of = [](const ir::SwitchPort& port) {
    return ir::Port{port.tile, port.bundle == "DMA" ? PortKind::dma : PortKind::core, port.channel};
  };
  ir::Flow data{.source = port_of(flow.source),
                .targets = {},
                .where = flow.where,
                .packet_id = flow.packet_id,
                .keep_header = flow.keep_header,
                .has_priority = flow.has_priority};
  for (const ir::SwitchPort& target : flow.targets) data.targets.push_back(port_of(target));
  context.design.flows.push_back(std::move(data));
}

void read_flow(Context& context, Statement& op) {
  Cursor at = op.group("(");
  const ir::SwitchPort source = read_port(context, at);
  at.expect(",");
  add_flow(context, {source, {read_port(context, at)}, op.where});
  at.finish();
}

void read_packet_flow(Context& context, Statement& op) {
  Cursor at = op.group("(");
  const int id = at.small();
  at.finish();
  std::vector<ir::SwitchPort> sources, targets;
  for (Statement& end : block_of(op.group("{")).statements) {
    if (end.name == "aie.end") continue;
    if (end.name != "aie.packet_source" && end.name != "aie.packet_dest") end.refuse_unknown();
    end.expect("<");
    (end.name == "aie.packet_source" ? sources : targets).push_back(read_port(context, end));
    end.expect(">");
    end.finish();
  }
  op.read_attributes();
  if (sources.empty()) op.refuse(Kind::routing, "this flow has no source");
  op.source().charge(op.token(), 4 * std::ssize(sources) * std::ssize(targets));
  const bool keeps_header = op.flag("keep_pkt_header"), has_priority = op.flag("priority_route");
  for (const ir::SwitchPort& source : sources)
    add_flow(context, {source, targets, op.where, id, keeps_header, has_priority});
}

void read_cascade(Context& context, Statement& op) {
  Cursor at = op.group("(");
  const ir::TileId source = context.names.tile(at);
  at.expect(",");
  context.design.cascades.push_back({source, context.names.tile(at), op.where});
  at.finish();
}

void read_shim_port(Context& context, Statement& op) {
  const std::string name = op.symbol();
  Cursor at = op.group("(");
  ir::Channel channel{ir::none, {}, 0};
  if (at.is(TokenKind::value)) {
    channel.tile = context.names.tile(at);
    at.expect(",");
  }
  channel.direction = read_direction(at);
  at.expect(",");
  channel.index = at.small();
  // Older text gives a column last, in place of the tile.
  if (channel.tile == ir::none) {
    at.expect(",");
    channel.tile = context.tile_at(at.small(), 0, op.where);
  }
  const auto packet = at.accept(",") ? std::optional(read_packet(at)) : std::nullopt;
  at.finish();
  op.read_attributes();
  if (op.flag("plio")) op.refuse(Kind::unsupported, "plio, which an NPU does not have");
  context.design.shim_ports.push_back({name, channel, op.where});
  Context::declare(context.shim_ports, name,
                   ShimTarget{{.name = name, .channel = channel}, channel.direction, packet}, op);
}

void read_function(Context& context, Statement& op) {
  if (op.is(TokenKind::word)) op.skip();
  const std::string name = op.symbol();
  Function function{parameters_of(op.group("(")), op.where};
  if (op.accept("->")) function.has_results = !op.types().empty();
  if (op.accept("attributes")) op.read_attributes();
  if (auto given = op.attribute("link_with")) function.object = given->string();
  // Merging an object into the core's program changes only how it is linked.
  op.attribute("link_with_mode");
  if (op.is("{") || op.name == "aie.bd_chain") function.body = op.group("{");
  if (name.empty()) op.refuse(Kind::invalid, "a function needs a name");
  // Kernels keep the order of their declarations. The first call settles what is still open.
  if (!function.body && !function.object.empty() && !function.has_results) {
    std::vector<Type> parameters;
    parameters.reserve(function.parameters.size());
    for (const Parameter& parameter : function.parameters)
      parameters.push_back(parameter.type.type);
    function.kernels.push_back(static_cast<ir::KernelId>(context.design.kernels.size()));
    function.is_provisional = true;
    context.design.kernels.emplace_back(name, parameters,
                                        KernelSource{.object_file = function.object}, op.where);
  }
  Context::declare(op.name == "aie.bd_chain" ? context.chains : context.functions, name,
                   std::move(function), op);
}

void read_global_declaration(Context& context, Statement& op) {
  if (op.is(TokenKind::string)) op.skip();
  op.accept("constant");
  const std::string name = op.symbol();
  op.expect(":");
  Global global{op.array_type(), {}};
  if (op.accept("=") && !op.accept("uninitialized")) global.value = op.dense(global.type);
  op.read_attributes();
  op.attribute("alignment");
  Context::declare(context.globals, name, std::move(global), op);
}

/// `<"NAME">`, or an enumerator such as `<CoreEventAIE2::NAME>`.
std::string read_event(Cursor& at) {
  at.expect("<");
  std::string name = at.keyword();
  if (at.accept(":")) {
    at.expect(":");
    name = at.keyword();
  }
  at.expect(">");
  return name;
}

void read_trace_setting(ir::TraceUnit& unit, std::map<char, WatchedPort>& ports, Statement& op) {
  if (op.name == "aie.trace.event") {
    if (std::ssize(unit.events) == ir::TraceUnit::slots)
      op.refuse(Kind::invalid, "a trace unit watches at most {} events", ir::TraceUnit::slots);
    unit.events.push_back({read_event(op)});
    if (op.accept_key("label")) op.string();
  } else if (op.name == "aie.trace.packet") {
    if (op.accept_key("id")) op.small();
    if (op.accept_key("type"))
      unit.module = static_cast<ir::TraceUnit::Module>(op.choice(trace_module_names));
  } else if (op.name == "aie.trace.port") {
    constexpr std::string_view slots = "01234567";
    op.expect("<");
    if (op.peek().size() != 1 || slots.find(op.peek()) == std::string_view::npos)
      op.fail_expecting("a slot from 0 to 7");
    WatchedPort& port = ports[slots[op.small()]];
    op.expect(">");
    if (op.accept_key("port")) port.bundle = op.keyword();
    if (op.accept_key("channel")) port.channel = op.small();
    if (op.accept_key("direction")) port.direction = read_direction(op);
  } else if (op.name == "aie.trace.mode") {
    if (op.keyword() != "Event-Time")
      op.refuse(Kind::unsupported, "a trace mode other than Event-Time");
  } else if (op.name == "aie.trace.start" || op.name == "aie.trace.stop") {
    if (op.accept_key("broadcast")) {
      op.small();
    } else if (op.accept_key("event")) {
      const std::string event = read_event(op);
      if (!event.starts_with("BROADCAST_") && event != "TRUE" && event != "NONE")
        op.refuse(Kind::unsupported, "a trace that does not last for the whole call");
    }
  } else if (op.name != "aie.end") {
    op.refuse_unknown();
  }
  op.finish();
}

void read_trace(Context& context, Statement& op) {
  using enum ir::TraceUnit::Module;
  const std::string name = op.symbol();
  const ir::TileId tile = read_owner(context, op);
  constexpr std::array usual_modules = {core, memory_tile, shim};
  ir::TraceUnit unit{tile, usual_modules[static_cast<int>(context.design.tiles[tile].kind)], {}};
  std::map<char, WatchedPort> ports;
  for (Statement& setting : block_of(op.group("{")).statements)
    read_trace_setting(unit, ports, setting);
  // A port event's name ends in the slot that watches its port.
  for (TraceEvent& event : unit.events) {
    if (event.name.starts_with("PORT_") && ports.contains(event.name.back()))
      event.port = ports[event.name.back()];
  }
  Context::declare(context.traces, name, std::move(unit), op);
}

void read_scratchpad_parameter(Context& context, Statement& op) {
  const std::string name = op.symbol();
  op.expect(":");
  Context::declare(context.scratchpad, name, static_cast<int>(context.design.scratchpad.size()),
                   op);
  context.design.scratchpad.push_back({name, op.number_type(), op.where});
  op.read_attributes();
  // The device's compiler works these out from the order and the uses.
  for (const char* key : {"kind", "state_table_idx"}) op.attribute(key);
}

/// It only draws the wires between switches, which are the same on every device.
void skip_wire(Context& /*context*/, Statement& op) { op.group("("); }

struct DeclarationReader {
  std::string_view name;
  void (*read)(Context&, Statement&);
};

constexpr auto declaration_readers = std::to_array<DeclarationReader>({
    {"aie.tile", read_tile},
    {"aie.logical_tile", read_tile},
    {"aie.buffer", read_buffer},
    {"aie.lock", read_lock},
    {"aie.flow", read_flow},
    {"aie.packet_flow", read_packet_flow},
    {"aie.switchbox", read_switch},
    {"aie.shim_mux", read_switch},
    {"aie.wire", skip_wire},
    {"aiex.scratchpad_parameter", read_scratchpad_parameter},
    {"aie.cascade_flow", read_cascade},
    {"aie.shim_dma_allocation", read_shim_port},
    {"aie.objectfifo", read_fifo},
    {"aie.trace", read_trace},
    {"aie.bd_chain", read_function},
    {"func.func", read_function},
    {"memref.global", read_global_declaration},
});

}  // namespace

std::string read_bundle(Cursor& at) {
  constexpr Spellings<12> bundles = {"DMA",   "Core", "Trace", "TileControl", "Ctrl", "South",
                                     "North", "East", "West",  "FIFO",        "PLIO", "NOC"};
  const std::string_view name = bundles[at.choice(bundles)];
  return std::string(name == "Ctrl" ? "TileControl" : name);
}

ir::TileId read_owner(const Context& context, Statement& op) {
  Cursor at = op.group("(");
  const ir::TileId tile = context.names.tile(at);
  at.finish();
  return tile;
}

bool read_declaration(Context& context, Statement& op) {
  const auto* const found =
      std::ranges::find(declaration_readers, op.name, &DeclarationReader::name);
  if (found == declaration_readers.end()) return false;
  found->read(context, op);
  op.read_attributes();
  op.finish();
  return true;
}

}  // namespace ironsand::mlir::reading
