#pragma once

// How a DMA channel works through its queue of tasks, their descriptors and their locks. The
// Machine's channels and the timing model's both derive from this, and add data or time to it.

#include <cstdint>
#include <deque>
#include <memory>

#include "machine/rules/descriptor_table.hpp"

namespace ironsand::machine {

/// The task that a channel is running has left its queue, so a full channel has one task more than
/// its queue holds. Upstream's cascade matrix product relies on that, and runs on devices.
constexpr std::int64_t most_tasks = task_queue_depth + 1;

/// `Channel` is the derived class. It has these members:
///
///     void begin_task(const QueuedTask&);
///     bool acquire(const ir::LockUse&);  // False if the channel must wait.
///     bool begin_descriptor();           // Likewise; it is then asked again.
///     void end_descriptor();             // It releases the descriptor's lock.
///     void end_task(const QueuedTask&);  // It issues the token.
template <class Channel>
class ChannelWalker {
 public:
  /// A device holds `most_tasks`, and drops any more. This keeps them, so that a run
  /// can go on after the finding.
  void push(const QueuedTask& task) {
    tasks_.push_back(task);
    if (tasks_.size() == 1) begin_oldest_task();
  }

  /// Goes on to a descriptor with bytes to move, if the tasks and locks allow.
  bool is_ready() { return remaining_ > 0 || advance(); }

  /// The running task first.
  const std::deque<QueuedTask>& tasks() const { return tasks_; }
  std::int64_t finished_tasks() const { return finished_tasks_; }
  std::int64_t given_tasks() const { return finished_tasks_ + std::ssize(tasks_); }
  /// The descriptor that it has read last from the table, if it has a task.
  const WrittenDescriptor* current() const { return current_; }
  const EncodedDescriptor& descriptor() const { return *fields_; }
  /// The bytes that this descriptor has still to move. 0 while it waits for its lock.
  std::int64_t remaining() const { return remaining_; }
  std::int64_t runs_left() const { return current_ != nullptr ? runs_left_ : 0; }

  /// Whether it has still to read from the table a descriptor that was last queued here. A channel
  /// copies a descriptor when it comes to it, so the one that it is running is free to rewrite.
  bool will_read(const WrittenDescriptor& wanted) const {
    if (wanted.task != finished_tasks_ || current_ == nullptr) return wanted.task > finished_tasks_;
    if (runs_left_ > 1) return true;
    const WrittenDescriptor* next = next_;
    for (int left = longest_chain; next != nullptr && next != &wanted && left > 0; --left)
      next = next->next;
    return next == &wanted;
  }

 protected:
  /// A chain that seems longer than any table has come round to a descriptor again.
  static constexpr int longest_chain = 64;
  bool is_in_ring() const { return steps_in_chain_ > longest_chain; }

  void clear() {
    drop_tasks();
    finished_tasks_ = 0;
  }

  void drop_tasks() {
    finished_tasks_ = given_tasks();
    tasks_.clear();
    remaining_ = 0;
    current_ = nullptr;
    has_lock_ = false;
    steps_in_chain_ = 0;
  }

  /// Puts the oldest task at a point that an earlier call had reached.
  void resume_at(WrittenDescriptor& descriptor, std::int64_t runs_left, std::int64_t remaining) {
    read(descriptor);
    runs_left_ = runs_left;
    remaining_ = remaining;
  }

  /// Accounts for bytes of the descriptor that have moved.
  void count_moved(std::int64_t bytes) {
    if ((remaining_ -= bytes) == 0) finish_descriptor();
  }

  WrittenDescriptor* current_ = nullptr;
  /// Whose tensors the current descriptor moves.
  const CallData* call_ = nullptr;

 private:
  friend Channel;
  ChannelWalker() = default;
  Channel& channel() { return static_cast<Channel&>(*this); }

  void read(WrittenDescriptor& descriptor) {
    current_ = &descriptor;
    next_ = descriptor.next;
    call_ = descriptor.call;
    fields_ = descriptor.fields;
    if (!descriptor.is_in_words) return;
    // Nothing else ever changes a descriptor's fields, so only these need a real copy.
    copy_ = std::make_unique<EncodedDescriptor>(*descriptor.fields);
    fields_ = copy_.get();
  }

  bool advance() {
    while (remaining_ == 0) {
      if (current_ == nullptr) return false;
      if (!has_lock_ && fields_->acquire && !channel().acquire(*fields_->acquire)) return false;
      has_lock_ = true;
      if (!channel().begin_descriptor()) return false;
      has_lock_ = false;
      remaining_ = fields_->length;
      if (remaining_ == 0) finish_descriptor();
    }
    return true;
  }

  void finish_descriptor() {
    channel().end_descriptor();
    steps_in_chain_ = next_ != nullptr ? steps_in_chain_ + 1 : 0;
    if (next_ != nullptr) return read(*next_);
    if (--runs_left_ > 0) return read(*tasks_.front().first);
    finish_oldest_task();
    begin_oldest_task();
  }

  void begin_oldest_task() {
    for (current_ = nullptr; !tasks_.empty(); finish_oldest_task()) {
      channel().begin_task(tasks_.front());
      runs_left_ = tasks_.front().runs;
      if (runs_left_ > 0) return read(*tasks_.front().first);
    }
  }

  void finish_oldest_task() {
    channel().end_task(tasks_.front());
    tasks_.pop_front();
    ++finished_tasks_;
  }

  const EncodedDescriptor* fields_ = nullptr;
  WrittenDescriptor* next_ = nullptr;
  std::int64_t remaining_ = 0;
  bool has_lock_ = false;
  std::int64_t runs_left_ = 0;
  std::int64_t steps_in_chain_ = 0;
  std::int64_t finished_tasks_ = 0;
  std::deque<QueuedTask> tasks_;
  std::unique_ptr<EncodedDescriptor> copy_;
};

}  // namespace ironsand::machine
