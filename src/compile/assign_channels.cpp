#include <algorithm>
#include <map>
#include <set>

#include "compile/demand.hpp"
#include "compile/passes.hpp"
#include "core/fail.hpp"

namespace ironsand {
namespace {

/// Only these channels of a memory tile reach its neighbours.
constexpr int neighbour_channels = 4;

bool never_ends(const ir::Chain& chain) {
  int next = 0;
  for (auto left = chain.descriptors.size(); left > 0 && next != ir::none; --left)
    next = chain.descriptors[next].next;
  return next != ir::none;
}

class ChannelAssignment {
 public:
  explicit ChannelAssignment(ir::Design& design) : design_(design) {}

  void run() {
    reserve_explicit();
    std::vector<std::pair<ir::EndId, ir::Channel*>> wanted;
    std::set<ir::EndId> spilled;
    for (ir::ShimPort& port : design_.shim_ports) {
      if (port.end != ir::none) wanted.emplace_back(port.end, &port.channel);
    }
    for (ir::Dma& dma : design_.dmas) {
      if (dma.end == ir::none) continue;
      wanted.emplace_back(dma.end, &dma.channel);
      for (const ir::Descriptor& descriptor : dma.chain.descriptors) {
        if (design_.buffers[descriptor.buffer].tile != dma.channel.tile) spilled.insert(dma.end);
      }
    }
    for (const auto& [end, channel] : wanted) {
      const ir::Fifo& fifo = design_.fifo_of(end);
      side_of(*channel).streams.push_back({fmt::format("fifo '{}'", fifo.name()), fifo.where});
    }
    std::ranges::stable_sort(wanted, {}, [&](const auto& entry) {
      return std::pair(!design_.ends[entry.first].channel, !spilled.contains(entry.first));
    });
    for (const auto& [end, channel] : wanted) assign(end, *channel, spilled.contains(end));
    number_flows_and_tasks();
  }

 private:
  /// One direction of one tile.
  struct Side {
    std::set<int> taken;
    std::vector<StreamUse> streams;
  };

  Side& side_of(const ir::Channel& channel) {
    return sides_[{design_.tiles[channel.tile].position(), channel.direction}];
  }

  void reserve(const ir::Channel& channel, Location where) {
    const TileKind kind = design_.tiles[channel.tile].kind;
    if (channel.index < 0 || channel.index >= limits_of(kind).dma_channels) {
      fail(Kind::channels, where, "there is no {}; a {} has {} each way", design_.describe(channel),
           name_of(kind), limits_of(kind).dma_channels);
    }
    Side& side = side_of(channel);
    if (side.taken.insert(channel.index).second) side.streams.push_back({"an explicit DMA", where});
  }

  void reserve_explicit() {
    std::map<std::tuple<int, Direction, int>, std::vector<const ir::Dma*>> started;
    for (const ir::Dma& dma : design_.dmas) {
      if (dma.end != ir::none) continue;
      reserve(dma.channel, dma.where);
      const ir::Channel& channel = dma.channel;
      auto& earlier =
          started[{design_.tiles[channel.tile].position(), channel.direction, channel.index}];
      // The chain that a channel runs has left its queue.
      if (std::ssize(earlier) > task_queue_depth) {
        fail(Kind::channels, dma.where, "{} is given more than the {} chains that it can hold",
             design_.describe(channel), earlier.size());
      }
      if (!earlier.empty() && never_ends(earlier.back()->chain)) {
        throw Error({Kind::channels,
                     dma.where,
                     fmt::format("{} is given two chains", design_.describe(channel)),
                     {{earlier.back()->where, "this one never ends, so the other cannot start"}}});
      }
      earlier.push_back(&dma);
    }
    for (const ir::ShimPort& port : design_.shim_ports) {
      if (port.end == ir::none) reserve(port.channel, port.where);
    }
    for (const ir::Flow& flow : design_.flows) {
      if (flow.fifo != ir::none) continue;
      const auto reserve_port = [&](const ir::Port& port, Direction direction) {
        if (port.kind == PortKind::dma) reserve({port.tile, direction, port.channel}, flow.where);
      };
      reserve_port(flow.source, Direction::send);
      for (const ir::Port& target : flow.targets) reserve_port(target, Direction::receive);
    }
  }

  void assign(ir::EndId id, ir::Channel& channel, bool spilled) {
    ir::FifoEnd& end = design_.ends[id];
    const ir::Fifo& fifo = design_.fifo_of(id);
    const int available = limits_of(design_.tiles[channel.tile].kind).dma_channels;
    Side& side = side_of(channel);
    if (std::ssize(side.streams) > available) {
      throw Error(too_many_streams(design_, channel.tile, static_cast<int>(channel.direction),
                                   side.streams));
    }
    channel.index = end.channel.value_or(0);
    while (!end.channel && side.taken.contains(channel.index)) ++channel.index;
    if (channel.index < 0 || channel.index >= available ||
        !side.taken.insert(channel.index).second) {
      fail(Kind::channels, fifo.where, "'{}' is pinned to {}, which is taken or does not exist",
           fifo.name(), design_.describe(channel));
    }
    if (spilled && channel.index >= neighbour_channels) {
      fail(
          Kind::channels, fifo.where,
          "objects of '{}' lie in a neighbouring memory tile for lack of room, and the {} channels "
          "that reach one are taken; make the objects smaller",
          fifo.name(), neighbour_channels);
    }
    end.channel = channel.index;
  }

  void number_flows_and_tasks() {
    for (ir::Flow& flow : design_.flows) {
      if (flow.fifo == ir::none) continue;
      const auto& ends = design_.fifos[flow.fifo].ends;
      for (std::size_t i = 0; i < ends.size(); ++i) {
        ir::Port& port = i == 0 ? flow.source : flow.targets[i - 1];
        if (port.kind == PortKind::dma) port.channel = *design_.ends[ends[i]].channel;
      }
    }
    const auto number = [&](ir::TaskTarget& target, Location where) {
      if (target.channel) return reserve(*target.channel, where);
      const ir::FifoEnd& end = design_.ends[target.end];
      target.channel = {end.tile, end.is_producer ? Direction::send : Direction::receive,
                        *end.channel};
    };
    ir::walk(design_.sequence.block, [&](ir::Op& op) {
      if (auto* task = op.as<ir::ConfigureTask>()) number(task->target, op.where);
      if (auto* wait = op.as<ir::AwaitToken>()) number(wait->target, op.where);
    });
  }

  ir::Design& design_;
  std::map<std::pair<int, Direction>, Side> sides_;
};

}  // namespace

void assign_channels(ir::Design& design) { ChannelAssignment(design).run(); }

}  // namespace ironsand
