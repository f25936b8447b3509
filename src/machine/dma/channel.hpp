#pragma once

// A DMA channel of the Machine. It adds memory, clocks and aliases to the walk through tasks and
// descriptors in rules/channel_walker.hpp, and its stream moves the data.

#include <deque>
#include <vector>

#include "machine/dma/cursor.hpp"
#include "machine/hardware.hpp"
#include "machine/memory/alias.hpp"
#include "machine/rules/channel_walker.hpp"

namespace ironsand::machine {

class DmaChannel : public ChannelWalker<DmaChannel> {
 public:
  DmaChannel(Hardware& hardware, int id, Island& island);
  /// The stream that runs it, and that a lock wakes on its behalf.
  void attach_to(Actor& stream) { stream_ = &stream; }
  void reset();

  void enqueue(const QueuedTask& task);
  /// Drops its tasks, as a reset through its control register does. Its stream must be told.
  void abort();

  Cursor& cursor() { return cursor_; }

  /// The tensor that its descriptor moves, or null if that is in a tile's memory.
  const Tensor* tensor() const {
    return descriptor().host != ir::none ? &call_->tensors[descriptor().host] : nullptr;
  }
  /// The byte of that tensor or buffer at which this run of the descriptor started.
  std::int64_t first_byte() const { return first_byte_; }

  /// The memory that its descriptor fills or reads, if that can be an alias.
  AliasSlot* slot() const { return slot_; }
  /// Whether a receiver may become an alias of the bytes that it sends next, in place of a copy.
  bool can_be_aliased() const { return can_be_aliased_; }
  /// Goes on reading an object that has moved.
  void follow(const std::byte* from, std::byte* to);
  /// Comes before a receiver writes so many bytes, if its buffer is still an alias of the last
  /// object.
  void end_alias(std::int64_t bytes) {
    if (slot_ == nullptr || !slot_->is_aliased()) return;
    if (bytes < slot_->bytes) island_.copier.move(slot_->own, slot_->contents(), slot_->bytes);
    slot_->let_go();
  }
  void forget_slot() { slot_ = nullptr; }
  /// The tensor that it is reading may change from now on.
  void forbid_aliases() { can_be_aliased_ = false; }

  /// Tells the monitor of the memory that the next bytes lie in.
  void observe(std::int64_t bytes);
  /// Accounts for bytes that the cursor has passed.
  void moved(std::int64_t bytes) {
    if (hardware_.listener != nullptr && !image.sends())
      hardware_.listener->after_receive(*this, bytes);
    bytes_moved += bytes;
    // A ring never ends, so what it moves brings no call nearer to its end.
    if (descriptor().host != ir::none && !is_in_ring()) island_.note_host_progress();
    count_moved(bytes);
  }
  /// Bytes of the oldest task that have moved.
  std::int64_t task_progress() const { return bytes_moved - task_started_at_; }

  /// Only while sanitizing: how many tasks the sequence can know to have finished. It goes by what
  /// the sequence has waited for, and not by what this run happened to finish.
  std::int64_t confirmed_tasks();
  /// Calls follow one another at the host's pace, by which time whatever can finish has done so.
  void confirm_finished_tasks() { finish_times_.clear(); }

  const ChannelImage& image;
  const int id;
  Agent* agent = nullptr;
  int tokens = 0;
  std::int64_t bytes_moved = 0;
  /// For messages: where the newest task was made.
  Location last_queued = Location::unknown();
  ClockQueue token_clocks;
  /// For the call's record: the ids of the packets whose headers it has sent as data.
  std::vector<std::uint8_t> packet_ids;

 private:
  friend class ChannelWalker<DmaChannel>;
  void begin_task(const QueuedTask& task);
  bool acquire(const ir::LockUse& use) { return hardware_.acquire(use, *stream_, agent); }
  bool begin_descriptor();
  void end_descriptor() {
    if (const auto& use = descriptor().release)
      hardware_.release(use->lock, use->amount, agent, descriptor().where);
    slot_ = nullptr;
    ++island_.rounds;
  }
  void end_task(const QueuedTask& task);

  std::byte* start_in_tile();
  void pad();
  void report_memory(std::int64_t bytes);

  Hardware& hardware_;
  Island& island_;
  Actor* stream_ = nullptr;
  Cursor cursor_;
  AliasSlot* slot_ = nullptr;
  bool can_be_aliased_ = false;
  std::int64_t first_byte_ = 0;
  std::int64_t task_started_at_ = 0;
  ClockQueue task_clocks_;
  Time last_access_ = 0;
  /// When it moved the last byte of each finished task that is not confirmed yet.
  std::deque<Time> finish_times_;
  std::vector<std::byte> padded_;
  Walk padded_walk_;
};

}  // namespace ironsand::machine
