#include "machine/state.hpp"

#include <algorithm>
#include <tuple>

namespace ironsand::machine {
namespace {

/// Addresses are left out, since they change neither what happens next nor how long that takes.
bool descriptors_agree(const EncodedDescriptor& a, const EncodedDescriptor& b) {
  const auto key = [](const EncodedDescriptor& own) {
    const ir::LockUse no_lock{ir::none, 0};
    const ir::LockUse acquire = own.acquire.value_or(no_lock);
    const ir::LockUse release = own.release.value_or(no_lock);
    return std::tuple(own.length, own.walk.run, own.host, own.next, own.where.line, acquire.lock,
                      acquire.amount, release.lock, release.amount,
                      own.packet ? own.packet->id : ir::none);
  };
  return key(a) == key(b);
}

bool tasks_agree(const TaskState& a, const TaskState& b) {
  return a.issues_token == b.issues_token && a.chain.runs == b.chain.runs &&
         std::ranges::equal(a.chain.descriptors, b.chain.descriptors, descriptors_agree);
}

bool channels_agree(const ChannelState& a, const ChannelState& b) {
  const auto key = [](const ChannelState& own) {
    return std::tie(own.runs_loaded_chain, own.descriptor, own.runs_left, own.remaining, own.tokens,
                    own.held, own.route);
  };
  return key(a) == key(b) && std::ranges::equal(a.tasks, b.tasks, tasks_agree);
}

bool cores_agree(const CoreState& a, const CoreState& b) {
  return a.instruction == b.instruction && a.cascade_words_in == b.cascade_words_in &&
         a.loops == b.loops &&
         std::ranges::equal(a.rings, b.rings, {}, &CoreState::Ring::held, &CoreState::Ring::held);
}

}  // namespace

MachineState MachineState::loaded(const Image& image) {
  MachineState state;
  for (const ir::Lock& lock : image.design.locks) state.locks.push_back(lock.initial_value);
  for (const ChannelImage& channel : image.channels) {
    const auto& chain = channel.started_at_load;
    state.channels.push_back(
        {.runs_loaded_chain = chain.has_value(), .runs_left = chain ? chain->runs : 0});
    for (const EncodedChain& later : channel.queued_at_load)
      state.channels.back().tasks.push_back({later, false});
  }
  for (const Bytecode& code : image.cores)
    state.cores.push_back({.rings = std::vector<CoreState::Ring>(code.rings.size())});
  return state;
}

bool MachineState::goes_on_like(const MachineState& other) const {
  return locks == other.locks && std::ranges::equal(channels, other.channels, channels_agree) &&
         std::ranges::equal(cores, other.cores, cores_agree);
}

const EncodedChain* MachineState::oldest_chain(const Image& image, int channel) const {
  const ChannelState& own = channels[channel];
  if (own.runs_loaded_chain) return &*image.channels[channel].started_at_load;
  return own.tasks.empty() ? nullptr : &own.tasks.front().chain;
}

std::int64_t unacquired_elements(const Image& image, const MachineState& state, int receiver) {
  const ir::EndId end = image.channels[receiver].end;
  if (end == ir::none || image.design.ends[end].ring.take == ir::none) return 0;
  for (const LockUser& use : image.uses.declared_of_lock(image.design.ends[end].ring.take)) {
    if (use.ring == ir::none || image.cores[use.user.core].rings[use.ring] != end) continue;
    const CoreState::Ring& ring = state.cores[use.user.core].rings[use.ring];
    const Type& type = image.design.type_of(end);
    return state.channels[receiver].bytes_moved / size_of(type.dtype) -
           (ring.released + ring.held) * type.elements();
  }
  return 0;
}

}  // namespace ironsand::machine
