#include "compile/packet_rules.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "compile/packet_paths.hpp"
#include "core/fail.hpp"
#include "device/tile_details.hpp"

namespace ironsand {
namespace {

constexpr int packet_id_count = 32;

/// The ids that agree with `id` in the bits of `mask`, which is what one rule matches.
PacketIds matched_by_rule(int id, int mask) {
  constexpr std::array<PacketIds, 5> having_bit = {0xaaaaaaaa, 0xcccccccc, 0xf0f0f0f0, 0xff00ff00,
                                                   0xffff0000};
  PacketIds ids = ~PacketIds{0};
  for (int bit = 0; bit < std::ssize(having_bit); ++bit) {
    if ((mask >> bit & 1) != 0) ids &= (id >> bit & 1) != 0 ? having_bit[bit] : ~having_bit[bit];
  }
  return ids;
}

/// Whether so many rules can match all of `wanted` and none of `others`.
bool can_match(PacketIds wanted, PacketIds others, int rules) {
  if (std::popcount(wanted) <= rules) return true;
  for (int mask = 0; mask < packet_id_count && rules > 0; ++mask) {
    const PacketIds matched = matched_by_rule(std::countr_zero(wanted), mask);
    if ((matched & others) == 0 && can_match(wanted & ~matched, others, rules - 1)) return true;
  }
  return false;
}

/// The ids at a port, gathered by the set of outputs that they go to.
using IdsByWay = std::map<std::vector<int>, PacketIds>;

IdsByWay ways_of(const PortTraffic& port) {
  IdsByWay ways;
  for (int id = 0; id < packet_id_count; ++id) {
    std::vector<int> outputs;
    for (const auto& [output, ids] : port.ids_by_output) {
      if ((ids >> id & 1) != 0) outputs.push_back(output);
    }
    if (!outputs.empty()) ways[outputs] |= PacketIds{1} << id;
  }
  return ways;
}

bool has_enough_rules(const IdsByWay& ways) {
  PacketIds all = 0;
  for (const auto& [outputs, ids] : ways) all |= ids;
  int left = packet_rules_per_port;
  for (const auto& [outputs, ids] : ways) {
    int rules = 1;
    while (rules <= left && !can_match(ids, all & ~ids, rules)) ++rules;
    left -= rules;
  }
  return left >= 0;
}

Diagnostic too_many_rules(int node, const PortTraffic& port, const IdsByWay& ways) {
  constexpr std::array<std::string_view, SwitchGraph::bundle_count> bundles = {
      "core", "DMA", "FIFO", "south", "west", "north", "east", "PLIO", "NoC", "control"};
  const auto name = [&](int own) {
    return fmt::format("{} {}", bundles[SwitchGraph::bundle_of(own)], SwitchGraph::channel_of(own));
  };
  const Location where = port.flow->where;
  const int position = SwitchGraph::position_of(node);
  Diagnostic warning{
      Kind::routing, where,
      fmt::format(
          "the packets that enter the switch of tile ({}, {}) by port {} need more than its "
          "{} rules, so the device's compiler refuses them",
          position / Device::rows, position % Device::rows, name(node), packet_rules_per_port)};
  for (const auto& [outputs, ids] : ways) {
    std::vector<int> numbers;
    for (PacketIds rest = ids; rest != 0; rest &= rest - 1)
      numbers.push_back(std::countr_zero(rest));
    std::vector<std::string> names(outputs.size());
    std::ranges::transform(outputs, names.begin(), name);
    warning.notes.push_back(
        {where, fmt::format("port {} takes id{} {}", fmt::join(names, " and "),
                            numbers.size() == 1 ? "" : "s", fmt::join(numbers, ", "))});
  }
  if (std::ssize(ways) <= packet_rules_per_port) {
    warning.notes.push_back({where,
                             "one rule serves ids that differ only in their low bits, so number "
                             "those that go the same way from one block, such as 8 to 15"});
  }
  warning.notes.push_back(
      {where,
       fmt::format("any {} ids fit; send the others from another channel", packet_rules_per_port)});
  return warning;
}

/// The switch of a core or memory tile returns a DMA channel only to the one with its own number.
void check_loopbacks(const ir::Design& design, std::vector<Diagnostic>& warnings) {
  for (const ir::Flow& flow : design.flows) {
    const ir::Tile& tile = design.tiles[flow.source.tile];
    if (!flow.packet_id || flow.source.kind != PortKind::dma || tile.kind == TileKind::shim)
      continue;
    for (const ir::Port& target : flow.targets) {
      if (target.kind != PortKind::dma || target.channel == flow.source.channel ||
          design.tiles[target.tile].position() != tile.position()) {
        continue;
      }
      warnings.push_back(
          {Kind::routing,
           flow.where,
           fmt::format("the device's compiler cannot route packets from output channel {} of tile "
                       "{} back to its input channel {}",
                       flow.source.channel, tile.text(), target.channel),
           {{flow.where, "give both ends the same channel number"}}});
    }
  }
}

}  // namespace

void check_packet_flows(const ir::Design& design, bool is_crowded,
                        std::vector<Diagnostic>& warnings) {
  check_loopbacks(design, warnings);
  if (!is_crowded && most_ids_that_can_meet(design) <= packet_rules_per_port) return;
  const auto traffic = packet_traffic(design);
  if (!traffic) {
    const Location where = std::ranges::find_if(design.flows, [](const ir::Flow& flow) {
                             return flow.packet_id.has_value();
                           })->where;
    warnings.push_back(
        {Kind::routing,
         where,
         "the device's compiler finds too few wires for the packet flows",
         {{where,
           "packets never share a wire with a circuit, and senders share one only if they have a "
           "receiver in common and use different ids"},
          {where, "send more of them to one channel, or spread the tiles over more columns"}}});
    return;
  }
  for (const auto& [node, port] : *traffic) {
    const IdsByWay ways = ways_of(port);
    if (!has_enough_rules(ways)) return warnings.push_back(too_many_rules(node, port, ways));
  }
}

}  // namespace ironsand
