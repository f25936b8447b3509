#include "report/design.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "core/fail.hpp"
#include "report/kernels.hpp"

namespace ironsand::reporting {
namespace {

using timing::Activity;
using timing::Track;

constexpr std::array<const char*, timing::cause_count> cause_names = {
    "dispatch", "ddr", "stream", "core", "sequence", "shallow_fifo"};

class DesignWriter {
 public:
  /// The timeline is empty if there has been no call.
  DesignWriter(const Image& image, timing::Timeline timeline)
      : image_(image),
        design_(image_.design),
        timeline_(std::move(timeline)),
        flow_of_channel_(image_.channels.size(), ir::none) {
    for (const ir::Tile& tile : design_.tiles) slot_of_position_[tile.position()];
    int slot = 0;
    for (auto& entry : slot_of_position_) entry.second = slot++;
    for (const Track& track : timeline_.tracks) tracks_[{track.kind, track.id}] = &track;
  }

  Json placement() {
    return {{"columns", design_.device.columns()}, {"tiles", tiles()}, {"flows", flows()}};
  }

  Json write(const timing::FinishedCall& call, const timing::Breakdown& breakdown) {
    if (breakdown.is_extrapolated) {
      end_ = 0;  // The sequence is never idle, so its times add up to what was replayed.
      for (const timing::TrackState& state : timeline_.tracks.front().states)
        end_ += state.nanoseconds;
    }
    const Verdict verdict = judge(call, breakdown);
    Json data = placement();
    data["verdict"] = verdict_data(verdict);
    data["timeline"] = timeline();
    data["kernels"] = kernels_data(image_);
    data["verdict"]["flows"] = verdict.fifos;
    data["verdict"]["tiles"] = Json::array();
    for (const ir::TileId tile : verdict.tiles) data["verdict"]["tiles"].push_back(slot_of(tile));
    const double on_array = call.deadlock ? 0 : end_ - start();
    data["ddr"] = {{"bytes", ddr_bytes()},
                   {"rate", on_array > 0 ? static_cast<double>(ddr_bytes()) / on_array : 0},
                   {"limit", breakdown.ddr_bytes_per_nanosecond}};
    if (call.deadlock) data["deadlock"] = deadlock(call);
    return data;
  }

 private:
  /// Requests that were placed together are one tile of the page.
  int slot_of(ir::TileId tile) const {
    return tile == ir::none ? ir::none : slot_of_position_.at(design_.tiles[tile].position());
  }

  const Track* find_track(Track::Kind kind, int id) const {
    const auto found = tracks_.find({kind, id});
    return found == tracks_.end() ? nullptr : found->second;
  }

  /// When the array starts on the call.
  double start() const {
    for (const timing::TrackState& state : timeline_.tracks.front().states) {
      if (state.activity == Activity::dispatch) return state.nanoseconds;
    }
    return 0;
  }

  bool is_cut() const { return timeline_.detailed_until + 1 < end_; }

  double busy_share(const Track* track) const {
    const double length = track != nullptr ? end_ - start() : 0;
    if (length <= 0) return 0;
    const double before = track->kind == Track::Kind::sequence ? start() : 0;
    return std::clamp((track->busy_nanoseconds - before) / length, 0.0, 1.0);
  }

  std::int64_t ddr_bytes() const {
    std::int64_t bytes = 0;
    for (const Track& track : timeline_.tracks) {
      if (track.kind == Track::Kind::channel && design_.tiles[track.tile].kind == TileKind::shim)
        bytes += track.bytes;
    }
    return bytes;
  }

  /// The stack, each buffer, and each fifo's objects together.
  Json regions(int slot, const ir::Core* worker) const {
    Json regions = Json::array();
    std::map<ir::EndId, std::pair<int, std::int64_t>> objects;
    const auto add = [&](const std::string& name, int count, std::int64_t bytes) {
      regions.push_back({{"name", name}, {"objects", count}, {"bytes", bytes}});
    };
    for (const ir::Buffer& buffer : design_.buffers) {
      if (slot_of(buffer.tile) != slot) continue;
      if (buffer.end == ir::none) {
        add(buffer.name, 1, buffer.type.bytes());
      } else {
        ++objects[buffer.end].first;
        objects[buffer.end].second += buffer.type.bytes();
      }
    }
    for (const auto& [end, own] : objects) add(design_.fifo_of(end).name(), own.first, own.second);
    if (worker != nullptr) add("the stack", 1, worker->stack_bytes.value_or(default_stack_bytes));
    return regions;
  }

  Json tile(int position, int slot) const {
    const int row = position % Device::rows;
    const TileKind kind = Device::kind_of_row(row);
    const TileLimits& limits = limits_of(kind);
    const auto is_here = [&](const auto& part) { return slot_of(part.tile) == slot; };

    int inputs = 0;
    int outputs = 0;
    std::size_t descriptors = 0;
    double busy = 0;
    for (int id = 0; id < std::ssize(image_.channels); ++id) {
      const ChannelImage& channel = image_.channels[id];
      if (!is_here(channel.channel) || channel.kind != PortKind::dma) continue;
      ++(channel.channel.direction == Direction::send ? outputs : inputs);
      busy = std::max(busy, busy_share(find_track(Track::Kind::channel, id)));
    }
    for (const ir::Dma& dma : design_.dmas) {
      if (is_here(dma.channel)) descriptors += dma.chain.descriptors.size();
    }
    const auto found = std::ranges::find_if(design_.cores, is_here);
    const ir::Core* worker = found == design_.cores.end() ? nullptr : &*found;
    Json data = {{"column", position / Device::rows},
                 {"row", row},
                 {"kind", std::array{"core", "memory", "shim"}[static_cast<int>(kind)]},
                 {"busy", busy},
                 {"capacity", limits.memory_bytes},
                 {"regions", regions(slot, worker)},
                 {"inputs", {inputs, limits.dma_channels}},
                 {"outputs", {outputs, limits.dma_channels}},
                 {"locks", {std::ranges::count_if(design_.locks, is_here), limits.locks}},
                 {"descriptors", {descriptors, limits.descriptors}}};
    if (worker != nullptr) {
      const auto id = static_cast<int>(found - design_.cores.begin());
      data["busy"] = busy_share(find_track(Track::Kind::core, id));
      data["worker"] = {{"name", worker_name(design_, id)}, {"where", line_of(worker->where)}};
    }
    return data;
  }

  Json tiles() const {
    Json tiles = Json::array();
    for (const auto& [position, slot] : slot_of_position_) tiles.push_back(tile(position, slot));
    return tiles;
  }

  Json flow(const char* kind, ir::TileId from, Location where) const {
    return {
        {"kind", kind}, {"from", slot_of(from)}, {"to", Json::array()}, {"where", line_of(where)}};
  }

  /// How many objects each end has, as "2, 3", or "2" if all agree. A shim has none, and a link's
  /// ends share theirs.
  std::string buffer_counts(const ir::Fifo& fifo) const {
    std::vector<std::int64_t> counts;
    for (const ir::EndId id : fifo.ends) {
      const ir::FifoEnd& end = design_.ends[id];
      std::int64_t count = std::ssize(end.ring.buffers);
      if (end.link != ir::none) {
        count = std::ranges::count_if(design_.buffers, [&](const ir::Buffer& buffer) {
          return buffer.end != ir::none && design_.ends[buffer.end].link == end.link;
        });
      }
      if (count > 0) counts.push_back(count);
    }
    if (!counts.empty() && std::ranges::count(counts, counts.front()) == std::ssize(counts))
      counts.resize(1);
    return fmt::format("{}", fmt::join(counts, ", "));
  }

  /// The fifos come first, so that a fifo's id is its flow's.
  Json flows() {
    Json flows = Json::array();
    for (const ir::Fifo& fifo : design_.fifos) {
      Json data = flow("shared", design_.ends[fifo.producer()].tile, fifo.where);
      for (const ir::EndId end : fifo.ends) {
        if (end != fifo.producer()) data["to"].push_back(slot_of(design_.ends[end].tile));
      }
      data.update(
          {{"name", fifo.name()}, {"type", fifo.type.text()}, {"buffers", buffer_counts(fifo)}});
      flows.push_back(std::move(data));
    }
    for (const StreamImage& stream : image_.streams) {
      for (const Route& route : stream.routes) add_route(flows, route);
    }
    for (const ir::Cascade& cascade : design_.cascades) {
      flows.push_back(flow("cascade", cascade.source, cascade.where));
      flows.back()["to"].push_back(slot_of(cascade.target));
    }
    return flows;
  }

  void add_route(Json& flows, const Route& route) {
    const ChannelImage& sender = image_.channels[route.sender];
    const bool is_fifo = sender.end != ir::none;
    const int id = is_fifo ? design_.ends[sender.end].fifo : static_cast<int>(flows.size());
    if (!is_fifo) {
      const auto source = std::ranges::find_if(design_.flows, [&](const ir::Flow& own) {
        return slot_of(own.source.tile) == slot_of(sender.channel.tile) &&
               own.source.channel == sender.channel.index && own.packet_id == route.packet_id;
      });
      flows.push_back(flow("", sender.channel.tile,
                           source != design_.flows.end() ? source->where : design_.where));
      flows[id]["name"] =
          route.packet_id ? fmt::format("packets with id {}", *route.packet_id) : port_name(sender);
    }
    flows[id]["kind"] = route.packet_id ? "packet" : "stream";
    flow_of_channel_[route.sender] = id;
    for (const int receiver : route.receivers) {
      flow_of_channel_[receiver] = id;
      if (!is_fifo) flows[id]["to"].push_back(slot_of(image_.channels[receiver].channel.tile));
    }
    // A sender's figures are for all its packet ids together.
    const Track* track = find_track(Track::Kind::channel, route.sender);
    if (track != nullptr && !route.packet_id)
      flows[id].update({{"bytes", track->bytes}, {"busy", busy_share(track)}});
  }

  Json track(const Track& track) const {
    Json states = Json::array();
    for (const timing::TrackState& state : track.states) {
      states.push_back({{"activity", activity_name(state.activity)},
                        {"name", state.name},
                        {"where", line_of(state.where)},
                        {"nanoseconds", std::llround(state.nanoseconds)},
                        {"count", state.count}});
    }
    // Gaps and lengths are much shorter to write than times.
    std::vector<std::int64_t> spans;
    std::int64_t time = 0;
    for (const timing::Span& span : track.spans) {
      const std::int64_t start = std::llround(span.start);
      const std::int64_t end = std::llround(span.end);
      spans.insert(spans.end(), {start - time, end - start, span.state});
      time = end;
    }
    const bool is_channel = track.kind == Track::Kind::channel;
    Json data = {{"kind", std::array{"sequence", "core", "channel"}[static_cast<int>(track.kind)]},
                 {"name", track_name(image_, track)},
                 {"tile", slot_of(track.tile)},
                 {"flow", is_channel ? flow_of_channel_[track.id] : ir::none},
                 {"busy", busy_share(&track)},
                 {"bytes", track.bytes},
                 {"states", std::move(states)},
                 {"spans", spans}};
    if (is_cut()) {
      std::string load;  // From 'a' for idle to 'z' for always busy.
      for (const float share : track.load)
        load += static_cast<char>('a' + std::lround(25 * std::clamp(share, 0.0F, 1.0F)));
      data["load"] = load;
    }
    return data;
  }

  Json timeline() const {
    std::vector<const Track*> order;
    order.reserve(timeline_.tracks.size());
    for (const Track& track : timeline_.tracks) order.push_back(&track);
    std::ranges::stable_sort(order, {}, [&](const Track* track) {
      const bool is_channel = track->kind == Track::Kind::channel;
      return std::pair(slot_of(track->tile),
                       is_channel ? port_order(image_.channels[track->id]) : 0);
    });
    Json tracks = Json::array();
    for (const Track* own : order) tracks.push_back(track(*own));
    return {{"nanoseconds", end_},
            {"loadUntil", timeline_.nanoseconds},
            {"start", start()},
            {"detailedUntil", is_cut() ? timeline_.detailed_until : end_},
            {"cyclesPerNanosecond", timeline_.cycles_per_nanosecond},
            {"tracks", std::move(tracks)}};
  }

  Json waiter(const User& party) const {
    const bool is_core = party.core != ir::none;
    const ir::Core* worker = is_core ? &design_.cores[party.core] : nullptr;
    Json data = {
        {"tile", slot_of(is_core ? worker->tile : image_.channels[party.channel].channel.tile)},
        {"who", is_core ? design_.describe(*worker) : image_.describe_channel(party.channel)},
        {"flow", is_core ? ir::none : flow_of_channel_[party.channel]},
        {"what", "does nothing more"}};
    const Track* track = is_core ? find_track(Track::Kind::core, party.core)
                                 : find_track(Track::Kind::channel, party.channel);
    if (track != nullptr && track->stuck_in != ir::none) {
      const timing::TrackState& state = track->states[track->stuck_in];
      data.update({{"what", state.name}, {"where", line_of(state.where)}});
      if (is_core) data["flow"] = state.fifo;
    }
    return data;
  }

  Json deadlock(const timing::FinishedCall& call) const {
    Json chain = Json::array();
    for (const auto& party : call.waits.users) chain.push_back(waiter(party));
    Json cores = Json::array();
    for (int core = 0; core < std::ssize(design_.cores); ++core)
      cores.push_back(waiter({.core = core}));
    return {{"notes", notes_data(*call.deadlock)},
            {"cores", std::move(cores)},
            {"chain", std::move(chain)},
            {"cycleStart", call.waits.cycle_start}};
  }

  const Image& image_;
  const ir::Design& design_;
  const timing::Timeline timeline_;
  /// How far the timeline reaches.
  double end_ = timeline_.nanoseconds;
  std::map<int, int> slot_of_position_;
  std::map<std::pair<Track::Kind, int>, const Track*> tracks_;
  std::vector<int> flow_of_channel_;
};

}  // namespace

Json design_data(const timing::FinishedCall& call, const timing::Breakdown& breakdown,
                 std::int64_t max_spans) {
  return DesignWriter(*call.image, call.timeline(max_spans)).write(call, breakdown);
}

Json placement_data(const Image& image) { return DesignWriter(image, {}).placement(); }

std::string_view cause_name(timing::Cause cause) { return cause_names[static_cast<int>(cause)]; }

Json verdict_data(const Verdict& verdict) {
  Json parts;
  for (int cause = 0; cause < timing::cause_count; ++cause)
    parts[cause_names[cause]] = verdict.parts[cause];
  return {{"cause", verdict.cause ? cause_name(*verdict.cause) : "deadlock"},
          {"sentence", verdict.sentence},
          {"runnerUp", verdict.runner_up},
          {"caveats", verdict.caveats},
          {"nanoseconds", verdict.nanoseconds},
          {"parts", std::move(parts)}};
}

Json notes_data(const Diagnostic& diagnostic) {
  Json notes = Json::array();
  for (const Note& note : diagnostic.notes)
    notes.push_back({{"where", line_of(note.where)}, {"message", note.message}});
  return notes;
}

}  // namespace ironsand::reporting
