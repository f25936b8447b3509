// Copies the state of a running array into a `MachineState`.

#include <algorithm>

#include "machine/array.hpp"

namespace ironsand::machine {
namespace {

/// The descriptors that a task can come to, in the order in which it first does.
std::vector<const WrittenDescriptor*> descriptors_of(const QueuedTask& task) {
  std::vector<const WrittenDescriptor*> chain;
  for (const WrittenDescriptor* next = task.first;
       next != nullptr && std::ranges::count(chain, next) == 0; next = next->next)
    chain.push_back(next);
  return chain;
}

int position_in(const std::vector<const WrittenDescriptor*>& chain, const WrittenDescriptor* own) {
  const auto found = std::ranges::find(chain, own);
  return found == chain.end() ? ir::none : static_cast<int>(found - chain.begin());
}

ChannelState state_of(const TileArray& array, const DmaChannel& channel) {
  const Stream& stream = array.stream_of(channel);
  ChannelState state{.runs_left = channel.runs_left(),
                     .remaining = channel.remaining(),
                     .tokens = channel.tokens,
                     .held = stream.held_for(channel),
                     .route = stream.open_route_of(channel),
                     .bytes_moved = channel.bytes_moved,
                     .task_progress = channel.task_progress(),
                     .last_queued = channel.last_queued};
  for (const QueuedTask& task : channel.tasks()) {
    if (task.call == nullptr && !array.hardware.image.writes_registers &&
        task.first->fields == channel.image.started_at_load->descriptors.data()) {
      state.runs_loaded_chain = true;
      state.descriptor = static_cast<int>(channel.current() - task.first);
      continue;
    }
    const auto chain = descriptors_of(task);
    if (state.is_idle()) state.descriptor = std::max(position_in(chain, channel.current()), 0);
    TaskState& own =
        state.tasks.emplace_back(TaskState{{{}, task.runs, task.pad_word}, task.issues_token});
    for (const WrittenDescriptor* descriptor : chain)
      own.chain.descriptors.emplace_back(*descriptor->fields).next =
          position_in(chain, descriptor->next);
  }
  return state;
}

int awaited_by(const TileArray& array, const KernelPorts& ports) {
  const auto position_of = [&](const Actor* core) {
    return array.hardware.image.core_on(static_cast<const Core*>(core)->worker().tile);
  };
  switch (ports.wait) {
    case PortWait::cascade_out:
      return position_of(ports.cascade_out->target);
    case PortWait::cascade_in:
      return position_of(ports.cascade_in->source);
    case PortWait::stream_out:
      return ports.stream_out.channel;
    case PortWait::stream_in:
      return ports.stream_in.channel;
    default:
      return ports.awaited_lock;
  }
}

CoreState state_of(const TileArray& array, const Core& core) {
  const auto position_of = [&](const Instruction* instruction) {
    return static_cast<int>(instruction - core.code().instructions.data());
  };
  CoreState state{.instruction = position_of(&core.next_instruction()),
                  .is_parked = core.is_parked()};
  for (const Core::RingState& ring : core.rings())
    state.rings.push_back({ring.held, ring.released});
  for (const Instruction* loop : core.log.loops) {
    if (loop->imm <= state.instruction && state.instruction <= position_of(loop))
      state.loops.emplace_back(position_of(loop), core.passes_left(*loop));
  }
  if (const CascadeLink* cascade = core.ports.cascade_in)
    state.cascade_words_in = static_cast<int>(cascade->words.size());
  if (core.last_repeat() != nullptr) state.endless_loop = position_of(core.last_repeat());
  if (core.ports.is_waiting()) {
    state.wait = core.ports.wait;
    state.awaited = awaited_by(array, core.ports);
  }
  return state;
}

}  // namespace

MachineState TileArray::state() const {
  MachineState state;
  state.locks.reserve(hardware.locks.size());
  state.channels.reserve(channels.size());
  state.cores.reserve(cores.size());
  for (const LockState& lock : hardware.locks) state.locks.push_back(lock.value);
  for (const DmaChannel& channel : channels) state.channels.push_back(state_of(*this, channel));
  for (const Core& core : cores) state.cores.push_back(state_of(*this, core));
  return state;
}

}  // namespace ironsand::machine
