// The device's trace events, from a call's timeline, and back from a buffer to JSON.

#include "report/traces/events.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>

#include "core/fail.hpp"
#include "ironsand/design/read_mlir.hpp"
#include "report/text.hpp"
#include "report/traces/packets.hpp"

namespace ironsand::reporting {
namespace {

using Module = ir::TraceUnit::Module;
using timing::Activity;
using timing::Track;
using timing::TrackState;

constexpr std::int64_t max_event_spans = 1'000'000;
/// Starts a line of the description: then the module, the column, the row and the events.
constexpr std::string_view unit_comment = "// ironsand-trace-unit ";
/// Follows the name of an event that the model cannot tell.
constexpr char unmodelled_sign = '?';
constexpr std::array<std::string_view, 4> module_names = {"core", "mem", "shim", "memtile"};

/// In cycles, as `[first, second)`.
using Intervals = std::vector<std::pair<std::int64_t, std::int64_t>>;

class EventFinder {
 public:
  explicit EventFinder(const timing::FinishedCall& call)
      : image_(*call.image), timeline_(call.timeline(max_event_spans)) {
    for (const TrackState& state : timeline_.tracks.front().states) {
      if (state.activity == Activity::dispatch) origin_ = state.nanoseconds;
    }
  }
  /// With no call, no event is ever on.
  explicit EventFinder(const Image& image) : image_(image), timeline_() {}

  /// When the event is on. Nothing if the model cannot tell.
  std::optional<Intervals> find(const ir::TraceUnit& unit, const TraceEvent& event) const {
    if (event.name == "NONE") return Intervals();
    if (event.port) return port_event(unit, event.name, *event.port);
    return unit.module == Module::core ? core_event(unit, event.name) : dma_event(unit, event.name);
  }

 private:
  std::int64_t cycle_at(double time) const {
    time = std::min(time, timeline_.detailed_until);
    return 1 + std::llround(std::max(0.0, time - origin_) * timeline_.cycles_per_nanosecond);
  }

  /// With no port, the core's. An empty one if there is none.
  const Track& track_of(const ir::TraceUnit& unit, const WatchedPort* port) const {
    const auto& tiles = image_.design.tiles;
    for (const Track& track : timeline_.tracks) {
      if (track.kind != (port != nullptr ? Track::Kind::channel : Track::Kind::core) ||
          tiles[track.tile].position() != tiles[unit.tile].position()) {
        continue;
      }
      if (port == nullptr) return track;
      const ChannelImage& own = image_.channels[track.id];
      if (*port == WatchedPort{own.kind == PortKind::dma ? "DMA" : "Core", own.channel.index,
                               own.channel.direction}) {
        return track;
      }
    }
    return unused_;
  }

  Intervals during(const Track& track, bool (*test)(const TrackState&)) const {
    Intervals intervals;
    for (const timing::Span& span : track.spans) {
      if (test(track.states[span.state]))
        intervals.emplace_back(cycle_at(span.start), cycle_at(span.end));
    }
    return intervals;
  }

  static bool works(const TrackState& state) { return !is_stall(state.activity); }
  static bool waits_for_lock(const TrackState& state) {
    return !works(state) && state.lock != ir::none;
  }
  static bool waits_for_stream(const TrackState& state) {
    return !works(state) && state.lock == ir::none;
  }

  std::optional<Intervals> core_event(const ir::TraceUnit& unit, std::string_view name) const {
    const Track& track = track_of(unit, nullptr);
    if (name == "LOCK_STALL") return during(track, waits_for_lock);
    if (name == "STREAM_STALL" || name == "CASCADE_STALL") {
      // Neither wait has a lock, so they can be told apart only on a core that has one kind.
      const auto has_port = [&](Direction direction) {
        const WatchedPort port{"Core", 0, direction};
        return &track_of(unit, &port) != &unused_;
      };
      const bool streams = has_port(Direction::receive) || has_port(Direction::send);
      if (streams && !image_.design.cascades.empty()) return std::nullopt;
      return streams == (name == "STREAM_STALL") ? during(track, waits_for_stream) : Intervals();
    }
    if (name != "INSTR_EVENT_0" && name != "INSTR_EVENT_1") return std::nullopt;
    Intervals pulses;
    std::int64_t cycle = 0;
    for (const timing::Mark& mark : track.marks) {
      // Each is an instruction, so no two share a cycle.
      cycle = std::max(cycle + 1, cycle_at(mark.time));
      if (mark.event == name.back() - '0') pulses.emplace_back(cycle, cycle + 1);
    }
    return pulses;
  }

  std::optional<Intervals> port_event(const ir::TraceUnit& unit, std::string_view name,
                                      const WatchedPort& port) const {
    // The model has no wires between switches, and a shim's DMA is on such a port.
    if (unit.module == Module::shim || (port.bundle != "DMA" && port.bundle != "Core"))
      return std::nullopt;
    if (name.starts_with("PORT_RUNNING_")) return during(track_of(unit, &port), works);
    return std::nullopt;
  }

  /// `name` is such as "DMA_S2MM_1_STALLED_LOCK".
  std::optional<Intervals> dma_event(const ir::TraceUnit& unit, std::string_view name) const {
    constexpr std::size_t index_at = std::string_view("DMA_S2MM_").size();
    const bool sends = name.starts_with("DMA_MM2S_");
    if ((!sends && !name.starts_with("DMA_S2MM_")) || name.size() < index_at + 2 ||
        std::isdigit(static_cast<unsigned char>(name[index_at])) == 0) {
      return std::nullopt;
    }
    const WatchedPort port{"DMA", name[index_at] - '0',
                           sends ? Direction::send : Direction::receive};
    const Track& track = track_of(unit, &port);
    name.remove_prefix(index_at + 2);
    if (name == "STALLED_LOCK") return during(track, waits_for_lock);
    if (name == "STREAM_STARVATION" || name == "STREAM_BACKPRESSURE")
      return during(track, waits_for_stream);
    if (name != "START_TASK" && name != "FINISHED_TASK") return std::nullopt;
    // A chain that starts at load does so before the trace.
    if (track.id == ir::none || image_.channels[track.id].started_at_load) return Intervals();
    return task_edges(track, name == "START_TASK");
  }

  /// A channel has spans exactly while it has a task. Tasks with no pause between look like one.
  Intervals task_edges(const Track& track, bool wants_starts) const {
    Intervals pulses;
    const std::vector<timing::Span>& spans = track.spans;
    for (std::size_t i = 0; i < spans.size(); ++i) {
      const bool starts = i == 0 || cycle_at(spans[i - 1].end) < cycle_at(spans[i].start);
      const bool ends = i + 1 < spans.size() ? cycle_at(spans[i].end) < cycle_at(spans[i + 1].start)
                                             : spans[i].end <= timeline_.detailed_until &&
                                                   works(track.states[spans[i].state]);
      const std::int64_t cycle = cycle_at(wants_starts ? spans[i].start : spans[i].end);
      if (wants_starts ? starts : ends) pulses.emplace_back(cycle, cycle + 1);
    }
    return pulses;
  }

  const Image& image_;
  const timing::Timeline timeline_;
  const Track unused_{Track::Kind::channel};
  double origin_ = 0;
};

std::vector<EventRun> runs_of(const std::vector<Intervals>& slots) {
  std::map<std::int64_t, unsigned> toggles;
  for (std::size_t slot = 0; slot < slots.size(); ++slot) {
    for (const auto& [start, end] : slots[slot]) {
      toggles[start] ^= 1U << slot;
      toggles[end] ^= 1U << slot;
    }
  }
  std::vector<EventRun> runs;
  unsigned events = 0;
  for (const auto& [cycle, changed] : toggles) {
    if (changed == 0) continue;
    if (events != 0) runs.back().end = cycle;
    events ^= changed;
    if (events != 0) runs.push_back({cycle, cycle, static_cast<std::uint8_t>(events)});
  }
  return runs;
}

EventTrace trace_from(const EventFinder& finder, const ir::Design& design) {
  std::vector<UnitTrace> units;
  std::string description;
  for (const ir::TraceUnit& unit : design.trace->units) {
    const ir::Tile& tile = design.tiles[unit.tile];
    description +=
        fmt::format("{}{} {} {}", unit_comment, module_names[static_cast<int>(unit.module)],
                    *tile.column, *tile.row);
    std::vector<Intervals> slots;
    for (const TraceEvent& event : unit.events) {
      const std::optional<Intervals> found = finder.find(unit, event);
      description += " " + event.name;
      if (!found) description += unmodelled_sign;
      slots.push_back(found.value_or(Intervals()));
    }
    description += '\n';
    units.push_back({unit.module, *tile.column, *tile.row, runs_of(slots)});
  }
  return {encode_packets(units, design.trace->bytes), description};
}

/// The description that a call of the text's traced device would give.
std::string description_from_mlir(const std::string& text) {
  const ironsand::Module module = read_mlir(text);
  for (const std::string& device : module.devices()) {
    const std::vector<std::string> sequences = module.sequences(device);
    const Design design = module.design(device, sequences.empty() ? "" : sequences.front());
    if (!design.ir().trace) continue;
    const auto image = compile(design.ir());
    return trace_from(EventFinder(*image), image->design).description;
  }
  return "";
}

struct DescribedUnits {
  std::vector<UnitTrace> units;
  std::vector<std::vector<std::string>> events;
};

DescribedUnits read_description(const std::string& description, Location where) {
  DescribedUnits described;
  std::istringstream lines(
      description.starts_with(unit_comment) ? description : description_from_mlir(description));
  for (std::string line; std::getline(lines, line) && line.starts_with(unit_comment);) {
    std::istringstream words(line.substr(unit_comment.size()));
    std::string module;
    int column = -1;
    int row = -1;
    words >> module >> column >> row;
    const auto* const known = std::ranges::find(module_names, module);
    if (!words || known == module_names.end() || !Device::npu2().contains(column, row))
      reject(where, "this line of the trace's description is damaged: {:.100}", line);
    described.units.push_back({static_cast<Module>(known - module_names.begin()), column, row});
    auto& events = described.events.emplace_back(ir::TraceUnit::slots, "NONE");
    for (std::string& event : events) words >> event;
  }
  if (described.units.empty()) {
    reject(where, "this text names no traced tile; pass the MLIR of the design that was traced");
  }
  return described;
}

void add_unit_events(std::vector<std::string>& entries, std::size_t process, const UnitTrace& unit,
                     const std::vector<std::string>& names) {
  const auto add = [&](std::size_t slot, const char* phase, std::int64_t cycle) {
    entries.push_back(
        fmt::format(R"({{"name":{},"ts":{},"ph":"{}","pid":{},"tid":{},"args":{{}}}})",
                    text_of(names[slot]), cycle, phase, process, slot));
  };
  for (std::size_t i = 0; i < unit.runs.size(); ++i) {
    const EventRun& run = unit.runs[i];
    const unsigned before =
        i > 0 && unit.runs[i - 1].end == run.start ? unit.runs[i - 1].events : 0;
    const unsigned after =
        i + 1 < unit.runs.size() && unit.runs[i + 1].start == run.end ? unit.runs[i + 1].events : 0;
    for (std::size_t slot = 0; slot < names.size(); ++slot) {
      if (((run.events & ~before) >> slot & 1) != 0) add(slot, "B", run.start);
    }
    for (std::size_t slot = 0; slot < names.size(); ++slot) {
      if (((run.events & ~after) >> slot & 1) != 0) add(slot, "E", run.end);
    }
  }
}

}  // namespace

EventTrace event_trace_of(const timing::FinishedCall& call) {
  return trace_from(EventFinder(call), call.image->design);
}

}  // namespace ironsand::reporting

namespace ironsand {

std::string parse_event_trace(const EventTrace& trace, Location where) {
  using namespace reporting;
  auto [units, events] = read_description(trace.description, where);
  if (std::ranges::count(trace.words, 0U) == std::ssize(trace.words))
    reject(where, "the trace is empty");
  decode_packets(trace.words, units, where);

  std::vector<std::string> entries;
  for (std::size_t process = 0; process < units.size(); ++process) {
    const UnitTrace& unit = units[process];
    const std::string name =
        fmt::format("{}_trace for tile{},{}", module_names[static_cast<int>(unit.module)], unit.row,
                    unit.column);
    entries.push_back(text_of(
        {{"name", "process_name"}, {"ph", "M"}, {"pid", process}, {"args", {{"name", name}}}}));
    for (std::size_t slot = 0; slot < events[process].size(); ++slot) {
      std::string& event = events[process][slot];
      if (event.ends_with(unmodelled_sign)) event.replace(event.size() - 1, 1, " (not modelled)");
      entries.push_back(text_of({{"name", "thread_name"},
                                 {"ph", "M"},
                                 {"pid", process},
                                 {"tid", slot},
                                 {"args", {{"name", event}}}}));
    }
  }
  for (std::size_t process = 0; process < units.size(); ++process)
    add_unit_events(entries, process, units[process], events[process]);
  return fmt::format("[\n{}\n]\n", fmt::join(entries, ",\n"));
}

}  // namespace ironsand
