// Follows each stream from the port that sends it through the switches that were set by hand, and
// adds a flow to wherever it arrives. From then on it is a flow like any other.

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>

#include "compile/passes.hpp"
#include "compile/switch_graph.hpp"
#include "core/fail.hpp"
#include "device/tile_details.hpp"

namespace ironsand {
namespace {

using HandPort = ir::Switch::Port;

/// In the order of `SwitchGraph::Bundle`.
constexpr std::array<std::string_view, SwitchGraph::bundle_count> bundle_names = {
    "Core", "DMA", "FIFO", "South", "West", "North", "East", "PLIO", "NOC", "TileControl"};

struct Side {
  std::string_view bundle, opposite;
  int columns, rows;
};
constexpr auto switch_sides = std::to_array<Side>({{"North", "South", 0, 1},
                                                   {"South", "North", 0, -1},
                                                   {"East", "West", 1, 0},
                                                   {"West", "East", -1, 0}});

/// By channel: the south port of a shim's switch that a DMA can send into, and receive from.
constexpr std::array<int, 2> south_of_sender = {3, 7}, south_of_receiver = {2, 3};

constexpr int switch_arbiters = 6, arbiter_selections = 4;

bool is_same_port(const HandPort& a, const HandPort& b) {
  return a.bundle == b.bundle && a.channel == b.channel;
}

bool is_endpoint(const HandPort& port) {
  return port.bundle == "DMA" || port.bundle == "Core" || port.bundle == "TileControl" ||
         port.bundle == "Trace";
}

class SwitchFollower {
 public:
  SwitchFollower(ir::Design& design, std::vector<Diagnostic>& warnings)
      : design_(design), warnings_(warnings), graph_(design.device) {
    for (const ir::Switch& own : design.switches) add(own);
  }

  void add_flows() {
    for (const auto& [place, own] : switches_) {
      std::set<std::pair<std::string, int>> followed;
      const auto start = [&](const HandPort& port, Location where) {
        if (is_endpoint(port) && followed.emplace(port.bundle, port.channel).second)
          follow_source(own, port, where);
      };
      for (const auto& connection : own.connections) start(connection.source, connection.where);
      for (const auto& rule : own.rules) start(rule.source, rule.where);
    }
  }

 private:
  /// A column, a row, and whether it is the multiplexer.
  using Place = std::tuple<int, int, bool>;
  /// One stream, or the packets of one id, on their way.
  struct Journey {
    std::optional<int> id;
    std::vector<ir::SwitchPort> arrivals = {};
    std::set<std::tuple<const ir::Switch*, std::string, int>> passed = {};
    bool meets_rules = false, keeps_header = false;
    std::optional<Diagnostic> dead_end = {};
  };

  std::string describe(const ir::Switch& own, const HandPort& port) const {
    return fmt::format("{} {} of the {} of tile {}", port.bundle, port.channel,
                       own.is_multiplexer ? "multiplexer" : "switch",
                       design_.tiles[own.tile].text());
  }

  bool can_join(const ir::Switch& own, const HandPort& from, const HandPort& to) const {
    if (own.is_multiplexer) {
      const bool sends = from.bundle == "DMA";
      const HandPort &dma = sends ? from : to, &north = sends ? to : from;
      return dma.bundle == "DMA" && north.bundle == "North" &&
             (dma.channel == 0 || dma.channel == 1) &&
             north.channel == (sends ? south_of_sender : south_of_receiver)[dma.channel];
    }
    const ir::Tile& tile = design_.tiles[own.tile];
    const auto node_of = [&](const HandPort& port) {
      const auto bundle = std::ranges::find(bundle_names, port.bundle) - bundle_names.begin();
      const bool is_known = bundle < SwitchGraph::bundle_count && port.channel >= 0 &&
                            port.channel < 8 &&
                            (tile.kind != TileKind::shim || port.bundle != "DMA");
      return is_known
                 ? SwitchGraph::node_at(tile.position(), SwitchGraph::Bundle(bundle), port.channel)
                 : ir::none;
    };
    const int source = node_of(from), target = node_of(to);
    return std::ranges::any_of(graph_.edges(), [&](const SwitchGraph::Edge& edge) {
      return (edge.from == source || from.bundle == "Trace") && edge.to == target;
    });
  }

  void require_join(const ir::Switch& own, const HandPort& from, const HandPort& to,
                    Location where) const {
    if (can_join(own, from, to)) return;
    fail(Kind::routing, where, "{} cannot be connected to its {} {}", describe(own, from),
         to.bundle, to.channel);
  }

  /// A design may set one switch in several places.
  void add(const ir::Switch& part) {
    const ir::Tile& tile = design_.tiles[part.tile];
    if (!tile.is_placed() || !design_.device.contains(*tile.column, *tile.row)) {
      fail(Kind::placement, part.where,
           "a switch that is set by hand needs a fixed tile of {}, not {}", design_.device.name(),
           tile.text());
    }
    ir::Switch& own = switches_
                          .try_emplace({*tile.column, *tile.row, part.is_multiplexer},
                                       ir::Switch{part.tile, part.is_multiplexer, part.where})
                          .first->second;
    const auto claim = [&](const HandPort& target, Location where) {
      const auto [first, is_new] =
          driven_.try_emplace({&own, target.bundle, target.channel}, where);
      if (is_new) return;
      throw Error({Kind::routing,
                   where,
                   fmt::format("{} is given two sources", describe(own, target)),
                   {{first->second, "the other is here; only packets can merge"}}});
    };
    for (const auto& connection : part.connections) {
      require_join(own, connection.source, connection.target, connection.where);
      claim(connection.target, connection.where);
      own.connections.push_back(connection);
    }
    for (const auto& output : part.outputs) {
      claim(output.target, output.where);
      for (const auto& choice : output.choices) {
        check_choice(choice, output.where);
        if (choice.arbiter != output.choices.front().arbiter)
          fail(Kind::routing, output.where, "{} can take packets from only one arbiter",
               describe(own, output.target));
      }
      own.outputs.push_back(output);
    }
    own.rules.insert(own.rules.end(), part.rules.begin(), part.rules.end());
    for (const auto& rule : own.rules) check_rule(own, rule);
  }

  static void check_choice(const ir::Switch::Choice& choice, Location where) {
    if (choice.arbiter >= 0 && choice.arbiter < switch_arbiters && choice.selection >= 0 &&
        choice.selection < arbiter_selections)
      return;
    fail(Kind::routing, where,
         "a switch has arbiters 0 to {} with selections 0 to {}, so it has no amsel<{}> ({})",
         switch_arbiters - 1, arbiter_selections - 1, choice.arbiter, choice.selection);
  }

  void check_rule(const ir::Switch& own, const ir::Switch::Rule& rule) const {
    check_choice(rule.choice, rule.where);
    const auto starts_here = [&](const auto& other) {
      return is_same_port(other.source, rule.source);
    };
    if (std::ranges::count_if(own.rules, starts_here) > packet_rules_per_port)
      fail(Kind::routing, rule.where, "{} has more than {} packet rules",
           describe(own, rule.source), packet_rules_per_port);
    if (std::ranges::any_of(own.connections, starts_here))
      fail(Kind::routing, rule.where, "{} has both a connection and packet rules",
           describe(own, rule.source));
  }

  void enter(const ir::Switch& own, const HandPort& port, Journey& journey) const {
    if (!journey.passed.emplace(&own, port.bundle, port.channel).second) return;
    for (const auto& connection : own.connections) {
      if (is_same_port(connection.source, port))
        leave(own, connection.target, connection.where, journey);
    }
    for (const auto& rule : own.rules) {
      if (!is_same_port(rule.source, port)) continue;
      journey.meets_rules = true;
      if (!journey.id || (*journey.id & rule.mask) != (rule.value & rule.mask)) continue;
      for (const auto& output : own.outputs) {
        if (std::ranges::count(output.choices, rule.choice) == 0) continue;
        require_join(own, port, output.target, output.where);
        journey.keeps_header |= output.keep_header;
        leave(own, output.target, output.where, journey);
      }
      break;
    }
  }

  void leave(const ir::Switch& own, const HandPort& port, Location where, Journey& journey) const {
    if (is_endpoint(port)) return journey.arrivals.push_back({own.tile, port.bundle, port.channel});
    const ir::Tile& tile = design_.tiles[own.tile];
    const auto side = std::ranges::find(switch_sides, port.bundle, &Side::bundle);
    if (side == switch_sides.end())
      fail(Kind::unsupported, where, "a stream through {}", describe(own, port));
    // A shim's multiplexer lies south of its switch.
    const bool is_multiplexer = *tile.row == 0 && port.bundle == "South";
    const int rows = is_multiplexer || own.is_multiplexer ? 0 : side->rows;
    const auto next =
        switches_.find({*tile.column + side->columns, *tile.row + rows, is_multiplexer});
    const HandPort input{std::string(side->opposite), port.channel};
    const auto starts_there = [&](const auto& each) { return is_same_port(each.source, input); };
    if (next != switches_.end() && (std::ranges::any_of(next->second.connections, starts_there) ||
                                    std::ranges::any_of(next->second.rules, starts_there)))
      return enter(next->second, input, journey);
    // South 0 of a shim takes tokens to the controller.
    if (is_multiplexer && port.channel == 0) return;
    journey.dead_end = {
        Kind::routing,
        where,
        fmt::format("a stream leaves by {}, and nothing takes it from there", describe(own, port)),
        {{where, fmt::format("connect {} {} in the {}", input.bundle, input.channel,
                             is_multiplexer       ? "tile's shim_mux"
                             : own.is_multiplexer ? "tile's switchbox"
                                                  : "next tile's switchbox")}}};
  }

  void follow_source(const ir::Switch& own, const HandPort& port, Location where) {
    constexpr int packet_ids = 32;
    const auto follow = [&](std::optional<int> id) {
      Journey journey{id};
      enter(own, port, journey);
      return journey;
    };
    const Journey whole = follow(std::nullopt);
    const ir::SwitchPort source{own.tile, port.bundle, port.channel};
    if (!whole.meets_rules) return add_flow(source, whole, where);
    for (int id = 0; id < packet_ids; ++id) add_flow(source, follow(id), where);
  }

  void add_flow(const ir::SwitchPort& source, const Journey& journey, Location where) {
    // A branch that nothing takes blocks the whole stream.
    if (journey.dead_end) return warnings_.push_back(*journey.dead_end);
    const auto data_port = [](const ir::SwitchPort& port) -> std::optional<ir::Port> {
      if (port.bundle != "DMA" && port.bundle != "Core") return std::nullopt;
      return ir::Port{port.tile, port.bundle == "DMA" ? PortKind::dma : PortKind::core,
                      port.channel};
    };
    std::vector<ir::Port> targets;
    for (const ir::SwitchPort& arrival : journey.arrivals) {
      if (data_port(source) && data_port(arrival)) {
        targets.push_back(*data_port(arrival));
      } else {
        design_.control_flows.push_back(
            {source, {arrival}, where, journey.id, journey.keeps_header});
      }
    }
    if (!targets.empty())
      design_.flows.push_back(
          {*data_port(source), targets, where, journey.id, journey.keeps_header});
  }

  ir::Design& design_;
  std::vector<Diagnostic>& warnings_;
  SwitchGraph graph_;
  std::map<Place, ir::Switch> switches_;
  std::map<std::tuple<const ir::Switch*, std::string, int>, Location> driven_;
};

}  // namespace

void lower_switches(ir::Design& design, std::vector<Diagnostic>& warnings) {
  SwitchFollower(design, warnings).add_flows();
}

}  // namespace ironsand
