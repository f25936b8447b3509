#include "compile/demand.hpp"

#include <set>
#include <tuple>

#include "core/fail.hpp"

namespace ironsand {
namespace {

constexpr int inward = static_cast<int>(Direction::receive);
constexpr int outward = static_cast<int>(Direction::send);

void add_fifo_demand(const ir::Design& design, const ir::Fifo& fifo, std::vector<Demand>& demands) {
  const ir::TileId source = design.ends[fifo.producer()].tile;
  const StreamUse use{fmt::format("fifo '{}'", fifo.name()), fifo.where};
  std::vector<ir::TileId> targets;
  bool needs_channel = false;
  for (const ir::EndId end : std::span(fifo.ends).subspan(1)) {
    const ir::TileId target = design.ends[end].tile;
    targets.push_back(target);
    demands[target].far_ends.push_back({source});
    if (design.tiles[source].kind != TileKind::core ||
        design.tiles[target].kind != TileKind::core) {
      needs_channel = true;
      if (!design.is_stream_port(end)) demands[target].streams[inward].push_back(use);
    } else if (source != target) {
      demands[source].peers[outward].push_back(target);
      demands[target].peers[inward].push_back(source);
    }
  }
  if (needs_channel && !design.is_stream_port(fifo.producer())) {
    demands[source].streams[outward].push_back(use);
  }
  demands[source].far_ends.push_back(std::move(targets));
}

void add_flow_demands(const ir::Design& design, std::vector<Demand>& demands) {
  std::set<std::tuple<ir::TileId, int, int>> counted_ports;
  for (const ir::Flow& flow : design.flows) {
    const auto count = [&](const ir::Port& port, int direction) {
      if (port.kind == PortKind::dma &&
          counted_ports.emplace(port.tile, direction, port.channel).second) {
        demands[port.tile].streams[direction].push_back({"a flow", flow.where});
      }
    };
    count(flow.source, outward);
    auto& far_ends = demands[flow.source.tile].far_ends;
    far_ends.emplace_back();
    const std::size_t own = far_ends.size() - 1;
    for (const ir::Port& target : flow.targets) {
      count(target, inward);
      far_ends[own].push_back(target.tile);
      demands[target.tile].far_ends.push_back({flow.source.tile});
    }
  }
}

std::string_view cure_for_channels(TileKind kind, int direction) {
  switch (kind) {
    case TileKind::core:
      return direction == inward
                 ? "pack two inputs into one fifo, or let a neighbouring worker receive one and "
                   "pass it on through shared memory"
                 : "pack two outputs into one fifo, or pass one to a neighbouring worker through "
                   "shared memory";
    case TileKind::memory:
      return "use fewer branches, or divide them between two fifos on separate memory tiles";
    default:
      return "pin some of these to another column, or send one stream and split it in a memory "
             "tile";
  }
}

}  // namespace

std::vector<Demand> demands_of(const ir::Design& design) {
  std::vector<Demand> demands(design.tiles.size());
  for (const ir::Fifo& fifo : design.fifos) add_fifo_demand(design, fifo, demands);
  add_flow_demands(design, demands);
  for (const ir::Core& core : design.cores) {
    std::set<ir::TileId> owners;
    ir::walk(core.body.block, [&](const ir::Op& op) {
      if (const auto* use = op.as<ir::BufferRef>()) owners.insert(design.buffers[use->buffer].tile);
      if (const auto* use = op.as<ir::UseLock>()) owners.insert(design.locks[use->lock].tile);
    });
    owners.erase(core.tile);
    demands[core.tile].uses_memory_of.assign(owners.begin(), owners.end());
  }
  return demands;
}

Diagnostic too_many_streams(const ir::Design& design, ir::TileId id, int direction,
                            const std::vector<StreamUse>& streams) {
  const ir::Tile& tile = design.tiles[id];
  const ir::Core* core = design.core_on(id);
  std::string owner = fmt::format("this {}", name_of(tile.kind));
  if (tile.is_placed()) owner = fmt::format("{} {}", name_of(tile.kind), tile.text());
  Diagnostic error{Kind::channels, core != nullptr ? core->where : tile.where,
                   fmt::format("{} needs {} {} DMA channels, and a {} has {}",
                               core != nullptr ? design.describe(*core) : owner, streams.size(),
                               direction_names[direction], name_of(tile.kind),
                               limits_of(tile.kind).dma_channels)};
  for (const StreamUse& use : streams) error.notes.push_back({use.where, use.name + " takes one"});
  error.notes.push_back({error.where, std::string(cure_for_channels(tile.kind, direction))});
  return error;
}

}  // namespace ironsand
