#pragma once

// The stream switches of a device, port by port. Which packets meet at a port depends on the exact
// paths that the device's compiler picks, so its choices among equally short paths are kept here.

#include <cstdint>
#include <vector>

#include "design/ir.hpp"

namespace ironsand {

class SwitchGraph {
 public:
  /// The kinds of port, in the order that breaks ties.
  enum Bundle { core, dma, fifo, south, west, north, east, plio, noc, control, bundle_count };

  /// A connection inside one switch, or a wire between two. As in the device's compiler, an input
  /// and an output with the same bundle and number are one node.
  struct Edge {
    int from, to;
  };

  explicit SwitchGraph(Device device);

  /// Nodes are numbered by column, row, bundle and channel.
  static int node_at(int position, Bundle bundle, int channel) {
    return position * nodes_per_tile + bundle * channels_per_bundle + channel;
  }
  static int position_of(int node) { return node / nodes_per_tile; }
  static Bundle bundle_of(int node) { return Bundle(node % nodes_per_tile / channels_per_bundle); }
  static int channel_of(int node) { return node % channels_per_bundle; }
  static bool is_wire(const Edge& edge) { return position_of(edge.from) != position_of(edge.to); }

  const std::vector<Edge>& edges() const { return edges_; }
  /// The edges that leave a tile's nodes are consecutive, and start here.
  int first_edge_at(int position) const { return first_edge_[node_at(position, core, 0)]; }

  /// For each node, the last edge of the cheapest path to it, or none. The search stops once
  /// `targets` are all settled.
  std::vector<int> cheapest_paths(int source, const std::vector<int>& targets,
                                  const std::vector<double>& edge_costs) const;

 private:
  static constexpr int channels_per_bundle = 8;
  static constexpr int nodes_per_tile = bundle_count * channels_per_bundle;

  std::vector<Edge> edges_;
  std::vector<int> first_edge_;
};

}  // namespace ironsand
