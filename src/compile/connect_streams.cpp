#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "compile/address_map.hpp"
#include "compile/image.hpp"
#include "compile/union_find.hpp"

namespace ironsand {
namespace {

class ChannelTable {
 public:
  /// Channels that the Image has already keep their ids.
  explicit ChannelTable(Image& image) : image_(image) {
    for (const ChannelImage& own : std::exchange(image.channels, {})) id_of(own.channel, own.kind);
  }

  int id_of(const ir::Channel& channel, PortKind kind = PortKind::dma) {
    const std::tuple key{image_.design.tiles[channel.tile].position(), kind, channel.direction,
                         channel.index};
    const auto [entry, is_new] = ids_.try_emplace(key, std::ssize(image_.channels));
    if (is_new) image_.channels.push_back({channel, kind});
    return entry->second;
  }

  int id_of(const ir::Port& port, Direction direction) {
    return id_of({port.tile, direction, port.channel}, port.kind);
  }

 private:
  Image& image_;
  std::map<std::tuple<int, PortKind, Direction, int>, int> ids_;
};

std::vector<Route> routes_of(Image& image, ChannelTable& table) {
  std::vector<Route> routes;
  for (const ir::Flow& flow : image.design.flows) {
    const int sender = table.id_of(flow.source, Direction::send);
    auto route = std::ranges::find_if(routes, [&](const Route& other) {
      return other.sender == sender && other.packet_id == flow.packet_id;
    });
    if (route == routes.end())
      route = routes.insert(route, {sender, flow.packet_id, flow.keep_header, {}});
    for (const ir::Port& target : flow.targets) {
      route->receivers.push_back(table.id_of(target, Direction::receive));
    }
    if (flow.fifo == ir::none) continue;
    const auto& ends = image.design.fifos[flow.fifo].ends;
    for (std::size_t i = 0; i < ends.size(); ++i) {
      image.channels[i == 0 ? sender : route->receivers[i - 1]].end = ends[i];
    }
  }
  return routes;
}

void add_control_routes(const ir::Design& design, ChannelTable& table, std::vector<Route>& routes) {
  const auto id_of = [&](const ir::SwitchPort& port, Direction direction) {
    return table.id_of({port.tile, direction, port.channel},
                       port.bundle == "DMA" ? PortKind::dma : PortKind::control);
  };
  for (const ir::ControlFlow& flow : design.control_flows) {
    for (const ir::SwitchPort& target : flow.targets) {
      if (!carries_control_packets(flow, target)) continue;
      const int sender = id_of(flow.source, Direction::send);
      auto route = std::ranges::find_if(routes, [&](const Route& other) {
        return other.sender == sender && other.packet_id == flow.packet_id;
      });
      // A control port always skips the header that brought a packet to it.
      const bool keeps_header = flow.keep_header && target.bundle == "DMA";
      if (route == routes.end())
        route = routes.insert(route, {sender, flow.packet_id, keeps_header, {}});
      route->receivers.push_back(id_of(target, Direction::receive));
    }
  }
}

}  // namespace

void connect_streams(Image& image) {
  const ir::Design& design = image.design;
  ChannelTable table(image);
  std::vector<Route> routes = routes_of(image, table);
  add_control_routes(design, table, routes);
  for (const ir::Dma& dma : design.dmas) {
    const int id = table.id_of(dma.channel);
    ChannelImage& channel = image.channels[id];
    if (channel.started_at_load) {
      channel.queued_at_load.push_back(encode_dma(design, dma));
    } else {
      channel.started_at_load = encode_dma(design, dma);
    }
    for (const ir::Descriptor& descriptor : dma.chain.descriptors)
      channel.numbers.push_back(*descriptor.number);
  }
  ir::walk(design.sequence.block, [&](const ir::Op& op) {
    if (const auto* wait = op.as<ir::AwaitToken>()) {
      image.channel_operations.push_back({table.id_of(*wait->target.channel)});
    } else if (const auto* task = op.as<ir::ConfigureTask>()) {
      image.channel_operations.push_back({table.id_of(*task->target.channel), task});
      if (is_fixed(task->chain))
        image.channel_operations.back().chain = encode_task(design, *task, nullptr);
    }
  });

  UnionFind connected(image.channels.size());
  for (const Route& route : routes) {
    for (const int receiver : route.receivers) connected.join(receiver, route.sender);
  }
  std::map<int, int> stream_of_group;
  for (int id = 0; id < std::ssize(image.channels); ++id) {
    ChannelImage& channel = image.channels[id];
    const auto [entry, is_new] =
        stream_of_group.try_emplace(connected.find(id), std::ssize(image.streams));
    if (is_new) image.streams.emplace_back();
    channel.stream = entry->second;
    StreamImage& stream = image.streams[channel.stream];
    (channel.channel.direction == Direction::send ? stream.senders : stream.receivers)
        .push_back(id);
  }
  for (Route& route : routes) {
    image.streams[image.channels[route.sender].stream].routes.push_back(std::move(route));
  }
}

}  // namespace ironsand
