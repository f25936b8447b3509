#include "machine/array.hpp"

#include <algorithm>
#include <set>

#include "compile/guarded_buffers.hpp"

namespace ironsand::machine {
namespace {

Core* core_on(TileArray& array, ir::TileId tile) {
  const int core = array.hardware.image.core_on(tile);
  return core == ir::none ? nullptr : &array.cores[core];
}

/// A kernel that names a lock adds itself when it does, since few ever do.
void add_lock_takers(TileArray& array) {
  for (ir::LockId id = 0; id < std::ssize(array.hardware.locks); ++id) {
    for (const LockUser& use : array.hardware.image.uses.declared_of_lock(id)) {
      const bool exact = use.action == LockUser::Action::watch;
      if (!exact && use.action != LockUser::Action::acquire) continue;
      Actor& actor = use.user.core != ir::none ? static_cast<Actor&>(array.cores[use.user.core])
                                               : array.stream_of(array.channels[use.user.channel]);
      array.hardware.locks[id].add_taker(actor, exact);
    }
  }
}

/// On a device, all the channels that wait for a lock take their units at the same moment. Here one
/// could go round and take a second before another has run.
void make_rivals_take_turns(TileArray& array) {
  const Image& image = array.hardware.image;
  for (ir::LockId id = 0; id < std::ssize(image.design.locks); ++id) {
    if (image.design.locks[id].end != ir::none) continue;
    std::set<int> rivals;
    for (const LockUser& use : image.uses.declared_of_lock(id)) {
      if (use.action == LockUser::Action::acquire && use.user.channel != ir::none)
        rivals.insert(use.user.channel);
    }
    if (rivals.size() < 2) continue;
    for (const int channel : rivals) array.stream_of(array.channels[channel]).take_turns();
  }
}

void connect_kernel_ports(TileArray& array) {
  for (const DmaChannel& channel : array.channels) {
    Core* core =
        channel.image.kind == PortKind::core ? core_on(array, channel.image.channel.tile) : nullptr;
    if (core == nullptr) continue;
    (channel.image.sends() ? core->ports.stream_out : core->ports.stream_in) = {
        &array.stream_of(channel), channel.id};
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
    : hardware(image, memory, options.strict), scheduler(image.islands.size(), options) {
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
  if (has_blocking_kernel() && std::ranges::count(find_guarded_buffers(image), true) > 0) {
    for (Island& island : scheduler.islands) island.can_share = false;
  }
  add_lock_takers(*this);
  make_rivals_take_turns(*this);
  connect_kernel_ports(*this);
}

bool TileArray::has_blocking_kernel() const {
  return std::ranges::any_of(cores, [](const Core& core) {
    return std::ranges::any_of(core.kernels(), &LinkedKernel::may_block);
  });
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
  hardware.descriptors.load();
  for (DmaChannel& channel : channels) channel.reset();
  for (Stream& stream : streams) stream.reset();
  for (Core& core : cores) core.reset();
  for (Island& island : scheduler.islands) {
    island.clear();
    for (Actor* actor : island.actors) actor->wake();
  }
}

}  // namespace ironsand::machine
