#include "machine/array.hpp"

#include <algorithm>

namespace ironsand::machine {
namespace {

Core* core_on(TileArray& array, ir::TileId tile) {
  const ir::Design& design = array.hardware.image.design;
  const ir::Core* worker = design.core_on(tile);
  return worker == nullptr ? nullptr : &array.cores[worker - design.cores.data()];
}

void connect_locks_to_streams(TileArray& array) {
  const Image& image = array.hardware.image;
  const auto add_taker = [&](const ir::Descriptor& descriptor, int channel) {
    if (const auto& use = descriptor.acquire) {
      array.hardware.locks[use->lock].add_taker(array.stream_of(array.channels[channel]),
                                                use->exact);
    }
  };
  for (const DmaChannel& channel : array.channels) {
    if (!channel.image.started_at_load) continue;
    for (const auto& descriptor : channel.image.started_at_load->descriptors)
      add_taker(*descriptor.source, channel.id);
  }
  for (const ChannelOperation& operation : image.channel_operations) {
    if (operation.task == nullptr) continue;
    for (const auto& descriptor : operation.task->chain.descriptors)
      add_taker(descriptor, operation.channel);
  }
}

void connect_kernel_ports(TileArray& array) {
  for (const DmaChannel& channel : array.channels) {
    Core* core =
        channel.image.kind == PortKind::core ? core_on(array, channel.image.channel.tile) : nullptr;
    if (core == nullptr) continue;
    const bool sends = channel.image.channel.direction == Direction::send;
    (sends ? core->ports.stream_out : core->ports.stream_in) = {&array.stream_of(channel),
                                                                channel.id};
    array.stream_of(channel).add_port_user(*core);
  }
  for (const ir::Cascade& cascade : array.hardware.image.design.cascades) {
    Core* source = core_on(array, cascade.source);
    Core* target = core_on(array, cascade.target);
    source->ports.cascade_out = target->ports.cascade_in =
        &array.cascades.emplace_back(CascadeLink{source, target});
  }
}

}  // namespace

TileArray::TileArray(const Image& image, std::byte* memory,
                     std::vector<std::vector<LinkedKernel>> kernels, const Options& options)
    : hardware{image, memory, std::vector<LockState>(image.design.locks.size()),
               Findings(options.strict)},
      scheduler(image.islands.size(), options) {
  if (Monitor::is_needed(image, options.sanitize)) {
    hardware.monitor =
        std::make_unique<Monitor>(image, memory, options.sanitize, hardware.findings);
  }
  for (int id = 0; id < std::ssize(image.channels); ++id) {
    channels.emplace_back(hardware, id,
                          scheduler.islands[image.streams[image.channels[id].stream].island]);
  }
  for (const StreamImage& stream : image.streams) {
    Island& island = scheduler.islands[stream.island];
    island.actors.push_back(&streams.emplace_back(hardware, stream, channels, island));
  }
  std::vector<int> long_callers(image.islands.size());
  for (int id = 0; id < std::ssize(image.cores); ++id) {
    const int home = image.island_of_core[id];
    Island& island = scheduler.islands[home];
    Core& core = cores.emplace_back(hardware, id, island, std::move(kernels[id]));
    island.actors.push_back(&core);
    if (core.has_long_calls() && ++long_callers[home] > 1)
      island.can_share = !image.islands[home].needs_order;
  }
  connect_locks_to_streams(*this);
  connect_kernel_ports(*this);
}

void TileArray::load() {
  const ir::Design& design = hardware.image.design;
  if (hardware.monitor) hardware.monitor->reset();
  for (ir::BufferId id = 0; id < std::ssize(design.buffers); ++id) {
    const Tensor& value = design.buffers[id].initial_value;
    if (value) std::copy_n(value.data(), value.bytes(), hardware.address_of(id));
  }
  for (ir::LockId id = 0; id < std::ssize(design.locks); ++id) {
    hardware.locks[id].value = design.locks[id].initial_value;
  }
  for (AliasSlot& slot : alias_slots) slot.let_go();
  for (DmaChannel& channel : channels) channel.reset();
  for (Stream& stream : streams) stream.reset();
  for (Core& core : cores) core.reset();
  for (Island& island : scheduler.islands) {
    island.clear();
    for (Actor* actor : island.actors) actor->wake();
  }
}

}  // namespace ironsand::machine
