#pragma once

#include <deque>
#include <vector>

#include "machine/dma/cursor.hpp"
#include "machine/hardware.hpp"
#include "machine/memory/alias.hpp"

namespace ironsand::machine {

/// What one call gave the sequence. It lasts until the call's last transfer ends, which can be
/// during a later call.
struct CallData {
  /// By parameter; a scalar's is empty.
  std::vector<Tensor> tensors;
  /// Of tasks whose numbers the sequence computed.
  std::deque<EncodedChain> chains;
  /// A bit for each of the first 64 parameters: nothing writes its tensor before the call returns.
  std::uint64_t constant_tensors = 0;
};

struct QueuedTask {
  const EncodedChain* chain;
  /// Null for a chain that started at load.
  const CallData* call;
  bool issues_token;

  Location where() const { return chain->descriptors.front().source->where; }
  std::int64_t bytes() const;
};

/// A DMA channel working through its tasks and their descriptors. Its stream moves the data.
class DmaChannel {
 public:
  DmaChannel(Hardware& hardware, int id, Island& island);
  void reset();

  void enqueue(const QueuedTask& task);

  /// Goes on to a descriptor with bytes to move, if the tasks and locks allow.
  bool is_ready() { return remaining_ > 0 || advance(); }
  std::int64_t remaining() const { return remaining_; }
  Cursor& cursor() { return cursor_; }
  const EncodedDescriptor& descriptor() const { return *descriptor_; }
  /// Whether no byte of the descriptor has moved.
  bool is_at_start() const { return remaining_ == descriptor_->length; }

  /// The slot that its descriptor fills or reads, if it has one.
  AliasSlot* slot() const { return slot_; }
  void set_slot(std::size_t descriptor, AliasSlot& slot);
  /// Whether a receiver may borrow the bytes that it sends next, in place of a copy.
  bool can_be_aliased() const { return can_be_aliased_; }
  /// Goes on reading an object that has moved.
  void follow(const std::byte* from, std::byte* to);
  /// The tensor that it is reading may change from now on.
  void forbid_aliases() { can_be_aliased_ = false; }

  /// Tells the monitor of the memory that the next bytes lie in.
  void observe(std::int64_t bytes);
  /// Accounts for bytes that the cursor has passed.
  void moved(std::int64_t bytes) {
    bytes_moved += bytes;
    if (descriptor_->source->host != ir::none) island_.note_host_progress();
    if ((remaining_ -= bytes) == 0) finish_descriptor();
  }

  /// The lock that it last found wanting, if it is between descriptors.
  ir::LockId awaited_lock() const;
  /// Bytes of the oldest task that have moved.
  std::int64_t task_progress() const { return bytes_moved - task_started_at_; }

  // For the record.
  /// In the oldest task's chain; `ir::none` before that has begun.
  std::int64_t descriptor_position() const {
    return descriptor_ != nullptr ? descriptor_ - tasks.front().chain->descriptors.data()
                                  : ir::none;
  }
  std::int64_t runs_left() const { return descriptor_ != nullptr ? runs_left_ : 0; }

  const ChannelImage& image;
  const int id;
  Agent* agent = nullptr;
  std::deque<QueuedTask> tasks;
  int tokens = 0;
  std::int64_t bytes_moved = 0;
  /// For messages: where the newest task was queued.
  Location last_queued = Location::unknown();

  ClockQueue task_clocks, token_clocks;
  /// When it moved the last byte of each finished task that the sequence may not know of.
  std::deque<Time> finish_times;

 private:
  bool advance();
  bool take_lock(const ir::LockUse& use);
  void begin_descriptor(const QueuedTask& task);
  std::byte* start_in_tile(const QueuedTask& task);
  void pad(std::uint32_t word);
  void report_memory(std::int64_t bytes);
  void finish_descriptor();
  void finish_task();

  Hardware& hardware_;
  Island& island_;
  const EncodedDescriptor* descriptor_ = nullptr;
  std::int64_t remaining_ = 0;
  Cursor cursor_;
  AliasSlot* slot_ = nullptr;
  bool can_be_aliased_ = false;
  /// By descriptor of the chain that started at load. Empty if none has a slot.
  std::vector<AliasSlot*> alias_slots_;
  std::int64_t runs_left_ = 0;
  std::int64_t task_started_at_ = 0;
  Time last_access_ = 0;
  /// For descriptors that iterate: how often each has run in this task.
  std::vector<std::int64_t> visits_;
  std::vector<std::byte> padded_;
  Walk padded_walk_;
};

}  // namespace ironsand::machine
