// Finds out whether the switches can carry all flows, by negotiated routing. Every stream takes its
// cheapest tree, and wires that too many want grow dearer until none is over its capacity.

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <queue>
#include <tuple>

#include "compile/packet_rules.hpp"
#include "compile/passes.hpp"
#include "core/fail.hpp"

namespace ironsand {
namespace {

constexpr int routing_rounds = 200;
constexpr int max_packet_id = 31;

/// North, south, east and west, as steps of `Tile::position`, and the streams that each carries.
constexpr std::array<int, 4> wire_steps = {1, -1, Device::rows, -Device::rows};
constexpr std::array<int, 4> wire_capacity = {6, 4, 4, 4};

struct Net {
  const ir::Flow* flow;
  int source;
  std::vector<int> targets = {};
  std::vector<int> wires = {};
};

class Router {
 public:
  explicit Router(Device device)
      : device_(device), load_(device.columns() * Device::rows * 4), history_(load_.size()) {}

  /// A wire that stays over its capacity, or none.
  int negotiate(std::vector<Net>& nets, int rounds) {
    int congested = ir::none;
    for (int round = 0; round < rounds; ++round) {
      for (Net& net : nets) reroute(net, 1 + round);
      congested = ir::none;
      for (int wire = 0; wire < std::ssize(load_); ++wire) {
        if (load_[wire] <= wire_capacity[wire % 4]) continue;
        congested = wire;
        ++history_[wire];
      }
      if (congested == ir::none) break;
    }
    return congested;
  }

 private:
  bool exists(int position, int side) const {
    const int column = position / Device::rows + (side == 2) - (side == 3);
    const int row = position % Device::rows + (side == 0) - (side == 1);
    return device_.contains(column, row) &&
           (side < 2 || Device::kind_of_row(row) != TileKind::memory);
  }

  void reroute(Net& net, int pressure) {
    for (const int wire : net.wires) --load_[wire];
    net.wires.clear();
    std::vector<int> tree = {net.source};
    for (const int target : net.targets) {
      const std::vector<int> arrival = cheapest_arrivals(tree, target, pressure);
      for (int at = target; arrival[at] != ir::none; at = arrival[at] / 4) {
        tree.push_back(at);
        net.wires.push_back(arrival[at]);
        ++load_[arrival[at]];
      }
    }
  }

  /// For each tile on the way from the tree to `target`, the wire that leads to it.
  std::vector<int> cheapest_arrivals(const std::vector<int>& tree, int target, int pressure) const {
    std::vector<int> arrival(load_.size() / 4, ir::none);
    std::vector<int> cost(arrival.size(), std::numeric_limits<int>::max());
    std::priority_queue<std::pair<int, int>, std::vector<std::pair<int, int>>, std::greater<>> open;
    for (const int position : tree) open.emplace(cost[position] = 0, position);
    while (open.top().second != target) {
      const auto [so_far, position] = open.top();
      open.pop();
      for (int side = 0; side < 4; ++side) {
        if (so_far > cost[position] || !exists(position, side)) continue;
        const int wire = position * 4 + side;
        const int excess = std::max(0, load_[wire] + 1 - wire_capacity[side]);
        const int total = so_far + (1 + history_[wire]) * (1 + excess * pressure);
        const int next = position + wire_steps[side];
        if (total >= cost[next]) continue;
        arrival[next] = wire;
        open.emplace(cost[next] = total, next);
      }
    }
    return arrival;
  }

  Device device_;
  std::vector<int> load_, history_;
};

using PortKey = std::tuple<int, PortKind, int>;

PortKey key_of(const ir::Design& design, const ir::Port& port) {
  return {design.tiles[port.tile].position(), port.kind, port.channel};
}

void check_flow_ends(const ir::Design& design) {
  std::map<PortKey, const ir::Flow*> feeding;
  for (const ir::Flow& flow : design.flows) {
    if (flow.targets.empty()) fail(Kind::routing, flow.where, "this flow has no destination");
    if (flow.packet_id && (*flow.packet_id < 0 || *flow.packet_id > max_packet_id)) {
      fail(Kind::routing, flow.where, "a packet id is from 0 to {}, not {}", max_packet_id,
           *flow.packet_id);
    }
    const auto check_core_port = [&](const ir::Port& port) {
      if (port.kind == PortKind::core &&
          (design.tiles[port.tile].kind != TileKind::core || port.channel != 0)) {
        fail(Kind::routing, flow.where, "tile {} has no core stream port {}",
             design.tiles[port.tile].text(), port.channel);
      }
    };
    check_core_port(flow.source);
    for (const ir::Port& target : flow.targets) {
      check_core_port(target);
      const auto [entry, is_new] = feeding.try_emplace(key_of(design, target), &flow);
      if (is_new || (flow.packet_id && entry->second->packet_id)) continue;
      throw Error(
          {Kind::routing,
           flow.where,
           fmt::format("two streams end at one port of tile {}", design.tiles[target.tile].text()),
           {{entry->second->where, "the other is here; only packet flows can merge"}}});
    }
  }
}

/// One net for each port that sends.
std::vector<Net> nets_of(const ir::Design& design, bool with_packets) {
  std::vector<Net> nets;
  std::map<PortKey, std::size_t> net_of;
  for (const ir::Flow& flow : design.flows) {
    if (flow.packet_id && !with_packets) continue;
    const auto [entry, is_new] = net_of.try_emplace(key_of(design, flow.source), nets.size());
    if (is_new) nets.push_back({&flow, design.tiles[flow.source.tile].position()});
    for (const ir::Port& target : flow.targets) {
      nets[entry->second].targets.push_back(design.tiles[target.tile].position());
    }
  }
  return nets;
}

Diagnostic congestion(const ir::Design& design, const std::vector<Net>& nets, int wire) {
  constexpr std::array sides = {"north", "south", "east", "west"};
  Diagnostic error{Kind::routing, design.where, ""};
  for (const Net& net : nets) {
    if (std::ranges::count(net.wires, wire) == 0) continue;
    const ir::FifoId fifo = net.flow->fifo;
    error.where = net.flow->where;
    error.notes.push_back(
        {error.where, fifo != ir::none ? fmt::format("fifo '{}' is one", design.fifos[fifo].name())
                                       : "this flow is one"});
  }
  error.message = fmt::format(
      "the streams cannot all be routed: {} must go {} from tile ({}, {}), which carries {}",
      error.notes.size(), sides[wire % 4], wire / 4 / Device::rows, wire / 4 % Device::rows,
      wire_capacity[wire % 4]);
  error.notes.push_back(
      {error.where, "put the ends of some in one column, or spread them over more columns"});
  return error;
}

}  // namespace

void route(const ir::Design& design, std::vector<Diagnostic>& warnings) {
  check_flow_ends(design);
  // Packets can take turns on a wire, so only circuits crowd each other out for certain.
  std::vector<Net> nets = nets_of(design, false);
  const int wire = Router(design.device).negotiate(nets, routing_rounds);
  if (wire != ir::none) throw Error(congestion(design, nets, wire));

  if (std::ranges::none_of(design.flows, [](auto& flow) { return flow.packet_id.has_value(); })) {
    return;
  }
  nets = nets_of(design, true);
  const bool is_crowded = Router(design.device).negotiate(nets, 2) != ir::none;
  check_packet_flows(design, is_crowded, warnings);
}

}  // namespace ironsand
