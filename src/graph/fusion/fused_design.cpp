// From the designs of the members to that of a fusion or a packing.

#include <algorithm>

#include "core/fail.hpp"
#include "design/module.hpp"
#include "design/operands.hpp"
#include "graph/fusion/edges.hpp"
#include "graph/fusion/fused.hpp"
#include "graph/fusion/renumber.hpp"
#include "graph/fusion/side_by_side.hpp"

namespace ironsand::fusion {
namespace {

/// Throws unless a call of the operator is one call of its design, on the very same arguments.
void require_plain_call(const Member& member) {
  const OperatorDefinition& definition = member.op.definition();
  std::vector<Argument> arguments;
  for (const Slot* slot : definition.slots()) {
    if (definition.staged_type(*slot) != slot->device_type()) {
      reject(definition.where(), "the host pads the {} of {}", slot->name(), definition.name());
    }
    arguments.emplace_back(Tensor::zeros(slot->device_type()));
  }
  for (const PerCall* value : definition.values()) arguments.emplace_back(value->default_value());
  int plain_launches = 0, launches = 0;
  definition.dispatch(HostCall(arguments), [&](std::span<const Argument> given) {
    plain_launches += given.data() == arguments.data() ? 1 : 0;
    ++launches;
  });
  if (launches != 1 || plain_launches != 1) {
    reject(definition.where(), "the host works out the arguments of {}", definition.name());
  }
}

/// Whether two steps of one merge can take turns on the same cores.
bool can_share_cores(const Member& member) {
  const ir::Design& design = member.design.ir();
  if (!design.locks.empty() || std::ranges::any_of(design.buffers, &ir::Buffer::is_parameter)) {
    return false;
  }
  try {
    require_repeatable(design, member.op.name());
  } catch (const Error&) {
    return false;
  }
  return true;
}

/// Throws unless each element of the edge is written once, and every lane moves whole objects.
void require_whole(const ir::Design& design, const EdgeLanes& edge, std::int64_t elements) {
  std::vector<Order::Run> runs;
  for (const auto* side : {&edge.written, &edge.read}) {
    for (const Lane& lane : *side) {
      const ir::Fifo& fifo = design.fifo_of(lane.end);
      if (lane.order.length() % fifo.type.elements() != 0 || fifo.options.consumer_type ||
          fifo.iteration_count || !fifo.options.synchronized) {
        reject(fifo.where, "a lane of {} does not move plain, whole objects", edge.name);
      }
      if (side == &edge.read) continue;
      if (!lane.formula.empty()) elements = 0;
      runs.insert(runs.end(), lane.order.runs().begin(), lane.order.runs().end());
    }
  }
  std::ranges::sort(runs, {}, &Order::Run::offset);
  Order all;
  for (const Order::Run& run : runs) all.append(run);
  if (all.runs().size() > 1 || all.length() != elements) {
    reject(Location::unknown(), "the lanes of {} do not write each element once", edge.name);
  }
}

/// One reader of an edge may wait for a result that another makes from all of it, as a residual
/// does. So each gets room for a whole lane, where that is small.
void deepen_readers(ir::Design& design, const EdgeLanes& edge) {
  constexpr std::int64_t most_objects = 6, most_bytes = 16 << 10;
  for (const Lane& lane : edge.written) {
    const ir::Fifo& fifo = design.fifo_of(lane.end);
    const std::int64_t objects = lane.order.length() / fifo.type.elements();
    if (fifo.ends.size() < 3 || objects > most_objects ||
        objects * fifo.type.bytes() > most_bytes) {
      continue;
    }
    for (const ir::EndId id : std::span(fifo.ends).subspan(1)) {
      ir::FifoEnd& end = design.ends[id];
      if (end.link == ir::none) end.depth = std::max(end.depth, static_cast<int>(objects));
    }
  }
}

/// An operand on an edge, with a value of the sequence that stands for it until it is dropped.
struct EdgeOperand {
  int edge;
  ir::ValueId host;
  const Slot* slot;
  std::string name;
};

void join_edges(ir::Design& design, const Wiring& wiring, const std::vector<EdgeOperand>& operands,
                Transfers& transfers) {
  std::vector<std::string> names;
  names.reserve(wiring.members.size());
  for (const Member& member : wiring.members) names.push_back(member.op.name());
  transfers.require_one_group(names);
  for (int index = 0; index < wiring.edges; ++index) {
    EdgeLanes edge;
    std::int64_t elements = 0;
    for (const EdgeOperand& operand : operands) {
      if (operand.edge != Wiring::edge(index)) continue;
      const std::vector<Lane> lanes = transfers.lanes_of(operand.host, operand.name);
      std::vector<Lane>& side = operand.slot->is_written() ? edge.written : edge.read;
      side.insert(side.end(), lanes.begin(), lanes.end());
      if (operand.slot->is_written()) edge.name = operand.name;
      elements = operand.slot->type().elements();
      transfers.drop(operand.host);
    }
    require_whole(design, edge, elements);
    (wiring.kind == FusionKind::fold     ? fold_edge
     : wiring.kind == FusionKind::staged ? stage_edge
                                         : stream_edge)(design, edge);
    deepen_readers(design, edge);
  }
}

void require_unused(const ir::Block& block, const std::vector<EdgeOperand>& operands) {
  ir::walk(block, [&](const ir::Op& op) {
    for (const ir::ValueId id : ir::operands_of(op)) {
      const auto used = std::ranges::find(operands, id, &EdgeOperand::host);
      if (used != operands.end()) reject(op.where, "the sequence itself uses {}", used->name);
    }
  });
}

/// The member's design on the tiles that it has in the packing, which are those from `first_tile`
/// on.
Design part_of_packing(const ir::Design& whole, const ir::Design& member,
                       std::vector<ir::Tile> placed, std::size_t first_tile) {
  const auto part = std::make_shared<ir::Design>(member);
  part->name = whole.name;
  part->module = whole.module;
  // The other tiles stay, since a load pays for each column that the configuration uses.
  std::rotate(placed.begin(), placed.begin() + static_cast<std::ptrdiff_t>(first_tile),
              placed.end());
  part->tiles = std::move(placed);
  for (ir::FifoEnd& end : part->ends) {
    if (part->tiles[end.tile].kind != TileKind::core) end.channel.reset();
  }
  return Design(part);
}

}  // namespace

Design fused_design(const Wiring& wiring) {
  std::vector<Part> parts;
  std::vector<std::size_t> part_of;
  for (const Member& member : wiring.members) {
    require_plain_call(member);
    const std::size_t first = std::ranges::find(wiring.members, member) - wiring.members.begin();
    if (wiring.kind == FusionKind::merge && first < part_of.size() && can_share_cores(member)) {
      part_of.push_back(part_of[first]);
      continue;
    }
    part_of.push_back(parts.size());
    const bool keeps_cores = wiring.kind != FusionKind::fold || parts.empty();
    parts.push_back({member.design, member.op.name(), keeps_cores});
  }
  SideBySide laid = lay_side_by_side(parts, std::string(name_of(wiring.kind)));

  ir::Body sequence;
  sequence.parameter_count = wiring.tensors + static_cast<int>(wiring.values.size());
  sequence.values.resize(sequence.parameter_count);
  std::vector<ir::Block> blocks;
  std::vector<EdgeOperand> on_edges;
  for (std::size_t i = 0; i < wiring.members.size(); ++i) {
    const ir::Body& own = laid.sequences[part_of[i]];
    const OperatorDefinition& definition = wiring.members[i].op.definition();
    std::vector<ir::ValueId> parameters = wiring.arguments[i];
    for (std::size_t at = 0; at < parameters.size(); ++at) {
      ir::ValueId& id = parameters[at];
      if (id < 0) {
        const Slot* slot = definition.slots()[at];
        on_edges.push_back({id, static_cast<ir::ValueId>(sequence.values.size()), slot,
                            fmt::format("{}'s {}", definition.name(), slot->name())});
        id = on_edges.back().host;
        sequence.values.emplace_back();
      }
      sequence.values[id] = own.values[at];
      if (sequence.values[id].root != ir::none) sequence.values[id].root = id;
    }
    blocks.push_back(import_code(sequence, own, parameters));
  }

  std::map<ir::ValueId, std::int64_t> constants;
  for (int i = 0; i < std::ssize(wiring.values); ++i) {
    if (const auto& value = wiring.values[i]) constants[wiring.tensors + i] = *value;
  }
  Transfers transfers(std::move(blocks), constants);
  if (wiring.edges > 0) join_edges(laid.design, wiring, on_edges, transfers);
  sequence.block = wiring.kind == FusionKind::merge ? transfers.in_turn() : transfers.at_once();
  require_unused(sequence.block, on_edges);
  laid.design.sequence = std::move(sequence);
  drop_unused(laid.design);
  return Design(std::make_shared<const ir::Design>(std::move(laid.design)));
}

std::vector<PackedDesign> packed_designs(const std::vector<Member>& members) {
  std::vector<Part> parts;
  parts.reserve(members.size());
  for (const Member& member : members) {
    require_repeatable(member.design.ir(), member.op.name());
    parts.push_back({member.design, member.op.name()});
  }
  SideBySide laid = lay_side_by_side(parts, "packing");
  const auto module = std::make_shared<ir::Module>();
  ir::Configuration& shared = module->devices.emplace_back(ir::Configuration{laid.design});
  for (std::size_t i = 0; i < members.size(); ++i) {
    shared.sequences.push_back({fmt::format("sequence_{}", i), std::move(laid.sequences[i]),
                                members[i].design.ir().sequence_where});
  }
  std::vector<PackedDesign> designs;
  std::vector<ir::Tile> placed;
  std::size_t first_tile = 0;
  for (const ir::Sequence& sequence : shared.sequences) {
    const auto whole = std::make_shared<ir::Design>(laid.design);
    whole->sequence = sequence.body;
    whole->sequence_where = sequence.where;
    whole->module = module;
    // The sequences do not decide where anything lies, so one that fits speaks for all.
    if (designs.empty()) placed = require_fit(*whole);
    const ir::Design& own = members[designs.size()].design.ir();
    designs.push_back({Design(whole), part_of_packing(*whole, own, placed, first_tile)});
    first_tile += own.tiles.size();
  }
  return designs;
}

}  // namespace ironsand::fusion
