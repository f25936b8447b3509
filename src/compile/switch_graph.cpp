#include "compile/switch_graph.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

namespace ironsand {
namespace {

using Bundle = SwitchGraph::Bundle;
using PortCounts = std::array<int, SwitchGraph::bundle_count>;

struct SwitchPorts {
  PortCounts inputs, outputs;
};

SwitchPorts ports_at(Device device, int column, int row) {
  // By tile kind. Each has core, DMA, FIFO, south, west, north, east, PLIO, NoC and control ports.
  constexpr std::array<SwitchPorts, 3> inland = {{
      {{1, 2, 1, 6, 4, 4, 4, 0, 0, 1}, {1, 2, 1, 4, 4, 6, 4, 0, 0, 1}},
      {{0, 6, 0, 6, 0, 4, 0, 0, 0, 1}, {0, 6, 0, 4, 0, 6, 0, 0, 0, 1}},
      {{0, 2, 1, 8, 4, 4, 4, 8, 4, 1}, {0, 2, 1, 6, 4, 6, 4, 6, 4, 1}},
  }};
  SwitchPorts ports = inland[static_cast<std::size_t>(Device::kind_of_row(row))];
  const auto close = [&](Bundle side) { ports.inputs[side] = ports.outputs[side] = 0; };
  if (column == 0) close(Bundle::west);
  if (column == device.columns() - 1) close(Bundle::east);
  if (row == Device::rows - 1) close(Bundle::north);
  return ports;
}

/// Whether a switch can pass an input port to an output port.
bool can_connect(TileKind kind, int from, int to) {
  const Bundle in = SwitchGraph::bundle_of(from);
  const Bundle out = SwitchGraph::bundle_of(to);
  const bool same_channel = SwitchGraph::channel_of(from) == SwitchGraph::channel_of(to);
  if (kind == TileKind::shim) {
    // These ports lie behind a multiplexer on the south side, which takes any channel.
    const auto is_muxed = [](Bundle bundle) {
      return bundle == Bundle::dma || bundle == Bundle::plio || bundle == Bundle::noc;
    };
    if (is_muxed(in) || is_muxed(out) || in == Bundle::south) return true;
  }
  if (in == out) return same_channel && in != Bundle::core && in != Bundle::control;
  if (in == Bundle::control && out == Bundle::dma) {
    return kind == TileKind::memory && SwitchGraph::channel_of(to) == 5;
  }
  const auto is_vertical = [](Bundle side) {
    return side == Bundle::north || side == Bundle::south;
  };
  return same_channel || kind != TileKind::memory || !is_vertical(in) || !is_vertical(out);
}

/// A heap with four children to a parent, ordered by distances that may fall while a node waits.
/// Its shape decides which of two equally distant nodes comes out first.
class NodeHeap {
 public:
  explicit NodeHeap(const std::vector<double>& distances) : distances_(distances) {}

  bool empty() const { return nodes_.empty(); }

  void push(int node) {
    nodes_.push_back(node);
    for (std::size_t at = nodes_.size() - 1; at > 0 && is_nearer(at, (at - 1) / 4);) {
      std::swap(nodes_[at], nodes_[(at - 1) / 4]);
      at = (at - 1) / 4;
    }
  }

  int pop() {
    const int nearest = std::exchange(nodes_.front(), nodes_.back());
    nodes_.pop_back();
    for (std::size_t at = 0;;) {
      std::size_t best = at;
      for (std::size_t child = 4 * at + 1; child < std::min(4 * at + 5, nodes_.size()); ++child) {
        if (is_nearer(child, best)) best = child;
      }
      if (best == at) return nearest;
      std::swap(nodes_[at], nodes_[best]);
      at = best;
    }
  }

 private:
  bool is_nearer(std::size_t a, std::size_t b) const {
    return distances_[nodes_[a]] < distances_[nodes_[b]];
  }

  const std::vector<double>& distances_;
  std::vector<int> nodes_;
};

}  // namespace

SwitchGraph::SwitchGraph(Device device) {
  for (int position = 0; position < device.columns() * Device::rows; ++position) {
    const int row = position % Device::rows;
    const SwitchPorts ports = ports_at(device, position / Device::rows, row);
    std::vector<int> outputs;
    for (int node = node_at(position, core, 0); position_of(node) == position; ++node) {
      if (channel_of(node) < ports.outputs[bundle_of(node)]) outputs.push_back(node);
    }
    for (int node = node_at(position, core, 0); position_of(node) == position; ++node) {
      first_edge_.push_back(static_cast<int>(edges_.size()));
      const Bundle bundle = bundle_of(node);
      const int channel = channel_of(node);
      const auto add_wire = [&](Bundle side, int step, Bundle far_side) {
        if (bundle != side || channel >= ports.outputs[side]) return;
        edges_.push_back({node, node_at(position + step, far_side, channel)});
      };
      // A node's edges are in the order of their far ends.
      add_wire(west, -Device::rows, east);
      if (row > 0) add_wire(south, -1, north);
      if (channel < ports.inputs[bundle]) {
        for (const int output : outputs) {
          if (can_connect(Device::kind_of_row(row), node, output)) edges_.push_back({node, output});
        }
      }
      add_wire(north, 1, south);
      add_wire(east, Device::rows, west);
    }
  }
  first_edge_.push_back(static_cast<int>(edges_.size()));
}

std::vector<int> SwitchGraph::cheapest_paths(int source, const std::vector<int>& targets,
                                             const std::vector<double>& edge_costs) const {
  enum State : char { unseen, waiting, settled };
  const std::size_t nodes = first_edge_.size() - 1;
  std::vector<State> states(nodes, unseen);
  std::vector<int> arrivals(nodes, ir::none);
  std::vector<double> distances(nodes, std::numeric_limits<double>::infinity());
  NodeHeap open(distances);
  distances[source] = 0;
  open.push(source);
  auto unsettled = targets.begin();
  while (!open.empty() && unsettled != targets.end()) {
    const int node = open.pop();
    for (int edge = first_edge_[node]; edge < first_edge_[node + 1]; ++edge) {
      const int next = edges_[edge].to;
      if (states[next] == settled) continue;
      if (distances[node] + edge_costs[edge] < distances[next]) {
        distances[next] = distances[node] + edge_costs[edge];
        arrivals[next] = edge;
      }
      if (std::exchange(states[next], waiting) == unseen) open.push(next);
    }
    states[node] = settled;
    while (unsettled != targets.end() && states[*unsettled] == settled) ++unsettled;
  }
  return arrivals;
}

}  // namespace ironsand
