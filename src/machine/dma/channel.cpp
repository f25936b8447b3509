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

DmaChannel::DmaChannel(Hardware& hardware, int channel, Island& island)
    : image(hardware.image.channels[channel]),
      id(channel),
      agent(hardware.monitor ? &hardware.monitor->channel(channel) : nullptr),
      hardware_(hardware),
      island_(island),
      cursor_(island.copier) {}

void DmaChannel::reset() {
  clear();
  tokens = 0;
  bytes_moved = task_started_at_ = 0;
  slot_ = nullptr;
  last_queued = Location::unknown();
  if (agent != nullptr) {
    task_clocks_.clear();
    token_clocks.clear();
    finish_times_.clear();
  }
  packet_ids.clear();
  for (std::size_t i = 0; image.started_at_load && i <= image.queued_at_load.size(); ++i)
    push(hardware_.descriptors.loaded_task(id, i));
}

void DmaChannel::enqueue(const QueuedTask& task) {
  if (task.first != nullptr) last_queued = task.first->fields->where;
  if (agent != nullptr) task_clocks_.give(hardware_.monitor->sequencer(), 1);
  mark_as_queued(task, id, given_tasks());
  push(task);
  stream_->wake();
}

void DmaChannel::abort() {
  // A dropped task that had not begun has still to take its clock.
  if (agent != nullptr) task_clocks_.clear();
  drop_tasks();
  task_started_at_ = bytes_moved;
}

void DmaChannel::begin_task(const QueuedTask& task) {
  if (agent != nullptr && task.call != nullptr) task_clocks_.take(*agent, 1);
}

bool DmaChannel::begin_descriptor() {
  const EncodedDescriptor& fields = descriptor();
  std::byte* base = nullptr;
  if (fields.host != ir::none) {
    const CallData& call = *call_;
    base = call.tensors[fields.host].data() + fields.offset;
    can_be_aliased_ = fields.host < 64 && (call.constant_tensors >> fields.host & 1) != 0;
  } else {
    base = start_in_tile();
  }
  first_byte_ = fields.offset;
  if (fields.iteration.size > 1) {
    first_byte_ += current_->step % fields.iteration.size * fields.iteration.stride;
    base += first_byte_ - fields.offset;
    current_->step = static_cast<int>((current_->step + 1) % fields.iteration.size);
  }
  cursor_.start(base, fields.walk);
  if (!fields.padded_levels.empty()) pad();
  return true;
}

std::byte* DmaChannel::start_in_tile() {
  std::byte* start = hardware_.address_of(descriptor().buffer) + descriptor().offset;
  can_be_aliased_ = false;
  slot_ = current_->alias;
  if (slot_ == nullptr || !slot_->is_aliased()) return start;
  if (!image.sends()) {
    if (!slot_->keeps_contents) slot_->let_go();
    return start;
  }
  can_be_aliased_ = true;
  return slot_->contents() + (start - slot_->own);
}

void DmaChannel::follow(const std::byte* from, std::byte* to) {
  cursor_.relocate(from, to);
  can_be_aliased_ = false;
}

/// Padding is rare, so the padded object is simply built whole and then sent as one run.
void DmaChannel::pad() {
  const std::uint32_t word = tasks().front().pad_word;
  if (island_.copier.commands != nullptr) island_.copier.commands->spoil();
  padded_.resize(descriptor().length);
  for (std::int64_t at = 0; at < descriptor().length; at += sizeof word)
    std::memcpy(&padded_[at], &word, sizeof word);
  std::int64_t extent = descriptor().element_bytes;
  std::int64_t data_bytes = extent;
  for (const PaddedLevel& level : descriptor().padded_levels) {
    extent *= level.padded_size();
    data_bytes *= level.size;
  }
  if (agent != nullptr) report_memory(data_bytes);
  copy_between_padding(descriptor(), 0, padded_.data(), extent, cursor_);
  padded_walk_ = {.run = descriptor().length};
  cursor_.start(padded_.data(), padded_walk_);
  slot_ = nullptr;
  can_be_aliased_ = false;
}

void DmaChannel::observe(std::int64_t bytes) {
  if (descriptor().padded_levels.empty()) report_memory(bytes);
}

void DmaChannel::report_memory(std::int64_t bytes) {
  Monitor& monitor = *hardware_.monitor;
  const EncodedDescriptor& source = descriptor();
  const bool writes = !image.sends();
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

void DmaChannel::end_task(const QueuedTask& task) {
  if (task.issues_token) {
    ++tokens;
    if (agent != nullptr) token_clocks.give(*agent, 1);
  }
  if (agent != nullptr && hardware_.monitor->sanitizes()) finish_times_.push_back(last_access_);
  task_started_at_ = bytes_moved;
}

std::int64_t DmaChannel::confirmed_tasks() {
  const Agent& sequencer = hardware_.monitor->sequencer();
  while (!finish_times_.empty() && sequencer.has_seen(*agent, finish_times_.front()))
    finish_times_.pop_front();
  return finished_tasks() - std::ssize(finish_times_);
}

}  // namespace ironsand::machine
