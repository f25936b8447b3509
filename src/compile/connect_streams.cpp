#include <algorithm>
#include <map>
#include <tuple>

#include "compile/image.hpp"
#include "compile/union_find.hpp"

namespace ironsand {
namespace {

class ChannelTable {
 public:
  explicit ChannelTable(Image& image) : image_(image) {}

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

}  // namespace

void connect_streams(Image& image) {
  const ir::Design& design = image.design;
  ChannelTable table(image);
  std::vector<Route> routes = routes_of(image, table);
  for (const ir::Dma& dma : design.dmas) {
    const int id = table.id_of(dma.channel);
    image.channels[id].started_at_load = encode_dma(design, dma);
    for (const ir::Descriptor& descriptor : dma.chain.descriptors)
      image.channels[id].numbers.push_back(*descriptor.number);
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
