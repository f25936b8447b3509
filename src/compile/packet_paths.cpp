#include "compile/packet_paths.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace ironsand {
namespace {

/// Everything that leaves one port.
struct Sender {
  int source;
  std::vector<int> targets;
  /// Senders of packets in one group may share a wire. A circuit has none.
  int group;
  /// The id of its first flow. Two senders that agree in this cannot share a wire.
  PacketIds first_id;
  PacketIds ids;
  /// The result of `SwitchGraph::cheapest_paths`.
  std::vector<int> arrivals = {};
};

int node_of(const ir::Design& design, const ir::Port& port) {
  return SwitchGraph::node_at(design.tiles[port.tile].position(),
                              port.kind == PortKind::core ? SwitchGraph::core : SwitchGraph::dma,
                              port.channel);
}

/// A new sender joins an earlier group if its first receiver is already in use. The device's
/// compiler takes the highest group from the last such sender onwards, and so does this.
int group_for(const std::vector<Sender>& earlier, int target) {
  int group = ir::none;
  bool is_shared = false;
  for (const Sender& sender : earlier) {
    const bool shares = std::ranges::count(sender.targets, target) > 0;
    group = shares ? sender.group : std::max(group, sender.group);
    is_shared |= shares;
  }
  return is_shared ? group : group + 1;
}

std::vector<Sender> senders_of(const ir::Design& design) {
  std::vector<Sender> senders;
  for (const bool packets : {true, false}) {
    for (const ir::Flow& flow : design.flows) {
      if (flow.packet_id.has_value() != packets) continue;
      const int source = node_of(design, flow.source);
      const PacketIds id = flow.packet_id ? PacketIds{1} << *flow.packet_id : 0;
      auto sender = std::ranges::find(senders, source, &Sender::source);
      if (sender == senders.end()) {
        const int group =
            packets ? group_for(senders, node_of(design, flow.targets.front())) : ir::none;
        sender = senders.insert(sender, {source, {}, group, id, 0});
      }
      sender->ids |= id;
      for (const ir::Port& target : flow.targets)
        sender->targets.push_back(node_of(design, target));
    }
  }
  return senders;
}

/// Negotiated routing, with the costs and the order of the device's compiler.
class PortRouter {
 public:
  PortRouter(const SwitchGraph& graph, std::vector<Sender>& senders)
      : graph_(graph), loads_(graph.edges().size()), costs_(loads_.size()) {
    std::ranges::sort(senders, {}, [](const Sender& sender) {
      return std::pair(sender.group == ir::none, sender.source);
    });
    for (Sender& sender : senders) {
      std::ranges::sort(sender.targets);
      auto group = std::ranges::find(groups_, sender.group,
                                     [](const auto& members) { return members.front()->group; });
      if (group == groups_.end()) group = groups_.emplace(group);
      group->push_back(&sender);
    }
  }

  bool negotiate() {
    constexpr int rounds = 1000;
    for (int round = 0; round < rounds; ++round) {
      if (route_all()) return true;
    }
    return false;
  }

 private:
  struct Load {
    int streams = 0;
    /// In how many rounds it has had more than one stream.
    int history = 0;
    /// The packets of a group count as one stream, once the whole group is routed.
    bool has_packets = false;
    int group = ir::none;
    PacketIds ids = 0;
  };

  /// What an edge's cost is multiplied by, again and again, once a stream has it.
  static constexpr double busy_factor = 1.1;

  bool route_all() {
    for (std::size_t edge = 0; edge < loads_.size(); ++edge) {
      costs_[edge] = (1 + 0.1 * loads_[edge].history) * (1 + 0.02 * loads_[edge].streams);
      loads_[edge] = {.history = loads_[edge].history};
    }
    used_.clear();
    for (const std::vector<Sender*>& group : groups_) {
      for (Sender* sender : group) route_one(*sender);
      for (const int edge : used_) {
        Load& load = loads_[edge];
        if (std::exchange(load.has_packets, false)) ++load.streams;
        costs_[edge] *= busy_factor;
      }
    }
    bool fits = true;
    for (const int edge : used_) {
      if (loads_[edge].streams <= 1) continue;
      ++loads_[edge].history;
      fits = false;
    }
    return fits;
  }

  void route_one(Sender& sender) {
    sender.arrivals = graph_.cheapest_paths(sender.source, sender.targets, costs_);
    std::vector<bool> is_in_tree(sender.arrivals.size());
    for (int node : sender.targets) {
      while (sender.arrivals[node] != ir::none && !is_in_tree[node]) {
        is_in_tree[node] = true;
        occupy(sender.arrivals[node], sender);
        node = graph_.edges()[sender.arrivals[node]].from;
      }
    }
  }

  void occupy(int edge, const Sender& sender) {
    Load& load = loads_[edge];
    if (load.streams == 0 && !load.has_packets) used_.push_back(edge);
    if (sender.group != ir::none && (load.group == ir::none || load.group == sender.group) &&
        (load.ids & sender.first_id) == 0) {
      load.has_packets = true;
      claim_ports(graph_.edges()[edge], sender);
    } else {
      ++load.streams;
    }
    if (load.streams > 0) costs_[edge] *= busy_factor;
  }

  /// Marks every connection that has an input or an output in common with this one.
  void claim_ports(const SwitchGraph::Edge& taken, const Sender& sender) {
    const int position = SwitchGraph::position_of(taken.from);
    for (int id = graph_.first_edge_at(position); id < graph_.first_edge_at(position + 1); ++id) {
      const SwitchGraph::Edge& edge = graph_.edges()[id];
      if ((edge.from == taken.from || edge.to == taken.to) &&
          SwitchGraph::is_wire(edge) == SwitchGraph::is_wire(taken)) {
        loads_[id].group = sender.group;
        loads_[id].ids |= sender.first_id;
      }
    }
  }

  const SwitchGraph& graph_;
  std::vector<std::vector<Sender*>> groups_;
  std::vector<Load> loads_;
  std::vector<double> costs_;
  /// The edges that this round has given to anyone.
  std::vector<int> used_;
};

}  // namespace

std::optional<std::map<int, PortTraffic>> packet_traffic(const ir::Design& design) {
  const SwitchGraph graph(design.device);
  std::vector<Sender> senders = senders_of(design);
  if (!PortRouter(graph, senders).negotiate()) return std::nullopt;

  std::map<int, PortTraffic> traffic;
  for (const ir::Flow& flow : design.flows) {
    if (!flow.packet_id) continue;
    const Sender& sender =
        *std::ranges::find(senders, node_of(design, flow.source), &Sender::source);
    const auto pass = [&](int input, int output) {
      traffic[input].ids_by_output[output] |= PacketIds{1} << *flow.packet_id;
      traffic[input].flow = &flow;
    };
    for (const ir::Port& target : flow.targets) {
      int node = node_of(design, target);
      if (node == sender.source) pass(node, node);
      while (sender.arrivals[node] != ir::none) {
        const SwitchGraph::Edge& edge = graph.edges()[sender.arrivals[node]];
        if (!SwitchGraph::is_wire(edge)) pass(edge.from, edge.to);
        node = edge.from;
      }
    }
  }
  return traffic;
}

int most_ids_that_can_meet(const ir::Design& design) {
  std::map<int, PacketIds> ids_of_group;
  int most = 0;
  for (const Sender& sender : senders_of(design)) {
    most = std::max(most, std::popcount(ids_of_group[sender.group] |= sender.ids));
  }
  return most;
}

}  // namespace ironsand
