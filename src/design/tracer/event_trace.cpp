#include "design/tracer/event_trace.hpp"

#include <algorithm>
#include <map>

#include "core/fail.hpp"
#include "design/tracer/tracer.hpp"

namespace ironsand {
namespace {

using TraceEvents = std::vector<TraceEvent>;
using TracedModule = ir::TraceUnit::Module;

constexpr std::int64_t max_event_trace_bytes = 1 << 28;

TraceEvent port_running(int slot, int channel, Direction direction) {
  return {fmt::format("PORT_RUNNING_{}", slot), WatchedPort{"DMA", channel, direction}};
}

TraceEvents default_events(TracedModule module) {
  TraceEvents events;
  const auto add = [&](std::initializer_list<const char*> names) {
    for (const char* name : names) events.push_back({name});
  };
  switch (module) {
    case TracedModule::core:
      add({"INSTR_EVENT_0", "INSTR_EVENT_1", "INSTR_VECTOR", "MEMORY_STALL", "STREAM_STALL",
           "LOCK_STALL"});
      events.push_back(port_running(0, 0, Direction::receive));
      events.push_back(port_running(1, 0, Direction::send));
      break;
    case TracedModule::core_memory:
      add({"DMA_S2MM_0_START_TASK", "DMA_MM2S_0_START_TASK", "CONFLICT_DM_BANK_0",
           "CONFLICT_DM_BANK_1", "CONFLICT_DM_BANK_2", "CONFLICT_DM_BANK_3",
           "EDGE_DETECTION_EVENT_0", "EDGE_DETECTION_EVENT_1"});
      break;
    case TracedModule::shim:
      add({"DMA_S2MM_0_START_TASK", "DMA_S2MM_1_START_TASK", "DMA_MM2S_0_START_TASK",
           "DMA_S2MM_0_FINISHED_TASK", "DMA_S2MM_1_FINISHED_TASK", "DMA_MM2S_0_FINISHED_TASK",
           "DMA_S2MM_0_STREAM_STARVATION", "DMA_S2MM_1_STREAM_STARVATION"});
      break;
    case TracedModule::memory_tile:
      for (int slot = 0; slot < ir::TraceUnit::slots; ++slot)
        events.push_back(
            port_running(slot, slot % 4, slot < 4 ? Direction::receive : Direction::send));
  }
  return events;
}

void check_events(const TraceEvents& events, Location where) {
  if (std::ssize(events) > ir::TraceUnit::slots) {
    reject<StateError>(where, "a trace unit watches at most {} events, not {}",
                       ir::TraceUnit::slots, events.size());
  }
  const auto is_word = [](const std::string& text) {
    return !text.empty() && std::ranges::all_of(text, [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '_';
    });
  };
  std::map<char, const TraceEvent*> monitors;  // By the digit that the name ends in.
  for (const TraceEvent& event : events) {
    if (!is_word(event.name)) reject(where, "'{}' is not the name of a trace event", event.name);
    if (!event.port) continue;
    if (!event.name.starts_with("PORT_")) reject(where, "{} watches no port", event.name);
    if (!is_word(event.port->bundle) || event.port->channel < 0)
      reject(where, "a switch has no port {} {}", event.port->bundle, event.port->channel);
    const TraceEvent& first = *monitors.try_emplace(event.name.back(), &event).first->second;
    if (first.port != event.port) {
      reject(where, "{} and {} share a monitor, so they must watch the same port", first.name,
             event.name);
    }
  }
}

void request_trace(ir::Design& design, const std::vector<ir::TileId>& tiles,
                   const EventTraceOptions& options, Location where) {
  if (options.bytes < 1 || options.bytes > max_event_trace_bytes)
    reject(where, "a trace has 1 to {} bytes, not {}", max_event_trace_bytes, options.bytes);
  if (!design.device.contains(options.egress_column, 0)) {
    fail(Kind::placement, where, "the trace cannot leave through column {} of {}",
         options.egress_column, design.device.name());
  }
  ir::TraceRequest request{options.bytes, options.egress_column, options.reuse_output_buffer};
  const auto add = [&](ir::TileId tile, TracedModule module,
                       const std::optional<TraceEvents>& events) {
    const auto is_same = [&](const ir::TraceUnit& unit) {
      return unit.tile == tile && unit.module == module;
    };
    if (std::ranges::any_of(request.units, is_same)) return false;
    request.units.push_back({tile, module, events ? *events : default_events(module)});
    check_events(request.units.back().events, where);
    return true;
  };
  for (const ir::TileId tile : tiles) {
    if (design.tiles[tile].kind == TileKind::shim) {
      add(tile, TracedModule::shim, options.shim_events);
    } else if (design.tiles[tile].kind == TileKind::memory) {
      add(tile, TracedModule::memory_tile, options.memory_tile_events);
    } else if (!add(tile, TracedModule::core, options.core_events) || options.core_memory_events) {
      add(tile, TracedModule::core_memory, options.core_memory_events);
    }
  }
  design.trace = std::move(request);
}

std::vector<ir::TileId> core_tiles_of(const ir::Design& design) {
  std::vector<ir::TileId> tiles(design.cores.size());
  std::ranges::transform(design.cores, tiles.begin(), &ir::Core::tile);
  return tiles;
}

}  // namespace

void Program::enable_trace(const EventTraceOptions& options, Location where) {
  std::vector<ir::TileId> tiles;
  if (options.tiles) {
    for (const Tile& tile : *options.tiles) tiles.push_back(builder().id_of(tile));
  } else {
    tiles = core_tiles_of(builder().design);
  }
  request_trace(builder().design, tiles, options, where);
}

void set_trace_buffer(const EventTraceOptions& options, Location where) {
  ir::Design& design = Trace::in_sequence("setting up a trace", where).builder().design;
  auto units = design.trace ? design.trace->units : std::vector<ir::TraceUnit>();
  request_trace(design, {}, options, where);
  design.trace->units = std::move(units);
}

void start_trace_unit(const Tile& tile, bool of_memory, std::vector<TraceEvent> events,
                      Location where) {
  Builder& builder = Trace::in_sequence("starting a trace", where).builder();
  check_events(events, where);
  if (!builder.design.trace) request_trace(builder.design, {}, {}, where);
  TracedModule module = of_memory ? TracedModule::core_memory : TracedModule::core;
  if (tile.kind() != TileKind::core)
    module = tile.kind() == TileKind::shim ? TracedModule::shim : TracedModule::memory_tile;
  const ir::TileId id = builder.id_of(tile);
  // A unit that is set up again keeps only its later events.
  std::vector<ir::TraceUnit>& units = builder.design.trace->units;
  std::erase_if(units, [&](const auto& unit) { return unit.tile == id && unit.module == module; });
  units.push_back({id, module, std::move(events)});
}

Design with_cores_traced(const Design& design, std::int64_t bytes, Location where) {
  auto traced = std::make_shared<ir::Design>(design.ir());
  request_trace(*traced, core_tiles_of(*traced), {.bytes = bytes}, where);
  return Design(std::move(traced));
}

}  // namespace ironsand
