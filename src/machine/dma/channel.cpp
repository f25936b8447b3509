#include "machine/dma/channel.hpp"

#include <algorithm>

namespace ironsand::machine {
namespace {

/// Copies the pattern's levels from `level` inwards between their padding, which is already there.
/// `extent` is the padded size in bytes of this level as a whole.
void copy_between_padding(const EncodedDescriptor& descriptor, std::size_t level, std::byte* to,
                          std::int64_t extent, Cursor& from) {
  const PaddedLevel& own = descriptor.padded_levels[level];
  const std::int64_t step = extent / own.padded_size();
  to += own.pad.before * step;
  if (level + 1 == descriptor.padded_levels.size()) return from.gather(to, own.size * step);
  for (std::int64_t i = 0; i < own.size; ++i) {
    copy_between_padding(descriptor, level + 1, to + i * step, step, from);
  }
}

}  // namespace

std::int64_t QueuedTask::bytes() const {
  std::int64_t total = 0;
  for (const EncodedDescriptor& descriptor : chain->descriptors) total += descriptor.length;
  return total * chain->runs;
}

DmaChannel::DmaChannel(Hardware& hardware, int channel, Island& island)
    : image(hardware.image.channels[channel]),
      id(channel),
      agent(hardware.monitor ? &hardware.monitor->channel(channel) : nullptr),
      hardware_(hardware),
      island_(island),
      cursor_(island.copier) {}

void DmaChannel::reset() {
  tasks.clear();
  tokens = 0;
  bytes_moved = task_started_at_ = remaining_ = 0;
  descriptor_ = nullptr;
  slot_ = nullptr;
  last_queued = Location::unknown();
  if (agent != nullptr) {
    task_clocks.clear();
    token_clocks.clear();
    finish_times.clear();
  }
  if (image.started_at_load) tasks.push_back({&*image.started_at_load, nullptr, false});
}

void DmaChannel::enqueue(const QueuedTask& task) {
  tasks.push_back(task);
  if (!task.chain->descriptors.empty()) last_queued = task.where();
  if (agent != nullptr) task_clocks.give(hardware_.monitor->sequencer(), 1);
}

ir::LockId DmaChannel::awaited_lock() const {
  if (remaining_ > 0 || descriptor_ == nullptr || !descriptor_->source->acquire) return ir::none;
  return descriptor_->source->acquire->lock;
}

bool DmaChannel::advance() {
  while (remaining_ == 0) {
    if (tasks.empty()) return false;
    const QueuedTask& task = tasks.front();
    if (descriptor_ == nullptr) {
      if (agent != nullptr && task.call != nullptr) task_clocks.take(*agent, 1);
      runs_left_ = task.chain->runs;
      visits_.clear();
      if (runs_left_ == 0) {
        finish_task();
        continue;
      }
      descriptor_ = task.chain->descriptors.data();
    }
    if (const auto& use = descriptor_->source->acquire; use && !take_lock(*use)) return false;
    begin_descriptor(task);
    if (remaining_ == 0) finish_descriptor();
  }
  return true;
}

bool DmaChannel::take_lock(const ir::LockUse& use) {
  LockState& lock = hardware_.locks[use.lock];
  if (!(use.exact ? lock.equals(use.amount) : lock.try_take(use.amount))) return false;
  if (agent == nullptr) return true;
  if (use.exact) {
    hardware_.monitor->watch_lock(*agent, use.lock);
  } else {
    hardware_.monitor->take_lock(*agent, use.lock, use.amount);
  }
  return true;
}

void DmaChannel::begin_descriptor(const QueuedTask& task) {
  const EncodedDescriptor& descriptor = *descriptor_;
  const ir::Descriptor& source = *descriptor.source;
  std::byte* base = nullptr;
  if (source.host != ir::none) {
    base = task.call->tensors[source.host].data() + descriptor.offset;
    can_be_aliased_ = source.host < 64 && (task.call->constant_tensors >> source.host & 1) != 0;
  } else {
    base = start_in_tile(task);
  }
  if (const Iteration& iteration = descriptor.iteration; iteration.size > 1) {
    visits_.resize(task.chain->descriptors.size());
    std::int64_t& visits = visits_[descriptor_ - task.chain->descriptors.data()];
    base += (iteration.current + visits++) % iteration.size * iteration.stride;
  }
  cursor_.start(base, descriptor.walk);
  remaining_ = descriptor.length;
  if (!descriptor.padded_levels.empty()) pad(task.chain->pad_word);
}

std::byte* DmaChannel::start_in_tile(const QueuedTask& task) {
  std::byte* start = hardware_.address_of(descriptor_->source->buffer) + descriptor_->offset;
  can_be_aliased_ = false;
  if (alias_slots_.empty() || task.call != nullptr) return start;
  slot_ = alias_slots_[descriptor_ - task.chain->descriptors.data()];
  if (slot_ == nullptr || !slot_->is_aliased()) return start;
  if (image.channel.direction == Direction::receive) {
    slot_->let_go();
    return start;
  }
  can_be_aliased_ = true;
  return slot_->contents() + (start - slot_->own);
}

void DmaChannel::set_slot(std::size_t descriptor, AliasSlot& slot) {
  alias_slots_.resize(image.started_at_load->descriptors.size());
  alias_slots_[descriptor] = &slot;
}

void DmaChannel::follow(const std::byte* from, std::byte* to) {
  cursor_.relocate(from, to);
  can_be_aliased_ = false;
}

/// Padding is rare, so the padded object is simply built whole and then sent as one run.
void DmaChannel::pad(std::uint32_t word) {
  if (island_.copier.commands != nullptr) island_.copier.commands->spoil();
  padded_.resize(remaining_);
  for (std::int64_t at = 0; at < remaining_; at += sizeof word)
    std::memcpy(&padded_[at], &word, sizeof word);
  std::int64_t extent = descriptor_->element_bytes;
  std::int64_t data_bytes = extent;
  for (const PaddedLevel& level : descriptor_->padded_levels) {
    extent *= level.padded_size();
    data_bytes *= level.size;
  }
  if (agent != nullptr) report_memory(data_bytes);
  copy_between_padding(*descriptor_, 0, padded_.data(), extent, cursor_);
  padded_walk_ = {.run = remaining_};
  cursor_.start(padded_.data(), padded_walk_);
  slot_ = nullptr;
  can_be_aliased_ = false;
}

void DmaChannel::observe(std::int64_t bytes) {
  if (descriptor_->padded_levels.empty()) report_memory(bytes);
}

void DmaChannel::report_memory(std::int64_t bytes) {
  Monitor& monitor = *hardware_.monitor;
  const ir::Descriptor& source = *descriptor_->source;
  const bool writes = image.channel.direction == Direction::receive;
  if (agent->component != Agent::untracked) last_access_ = agent->now();
  if (!(source.host != ir::none ? monitor.watches_host(source.host)
                                : monitor.watches(source.buffer)))
    return;
  for (Cursor probe = cursor_; bytes > 0;) {
    const std::int64_t run = std::min(bytes, probe.run_left());
    if (source.host != ir::none) {
      monitor.access_host(*agent, probe.address(), run, writes, source.where);
    } else {
      monitor.access(*agent, source.buffer, probe.address(), run,
                     writes ? Monitor::Use::write : Monitor::Use::broad_read, {source.where});
    }
    probe.skip(run);
    bytes -= run;
  }
}

void DmaChannel::finish_descriptor() {
  const ir::Descriptor& source = *descriptor_->source;
  if (const auto& use = source.release) {
    if (agent != nullptr) hardware_.monitor->give_lock(*agent, use->lock, use->amount);
    hardware_.locks[use->lock].give(use->amount);
  }
  slot_ = nullptr;
  ++island_.laps;
  if (source.next == ir::none && --runs_left_ == 0) return finish_task();
  descriptor_ = &tasks.front().chain->descriptors[std::max(source.next, 0)];
}

void DmaChannel::finish_task() {
  if (tasks.front().issues_token) {
    ++tokens;
    if (agent != nullptr) token_clocks.give(*agent, 1);
  }
  if (agent != nullptr && hardware_.monitor->sanitizes() && tasks.front().call != nullptr) {
    finish_times.push_back(last_access_);
  }
  tasks.pop_front();
  descriptor_ = nullptr;
  task_started_at_ = bytes_moved;
}

}  // namespace ironsand::machine
