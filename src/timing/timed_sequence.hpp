#pragma once

// The sequence in a simulation. What it does depends on its numbers alone, so it is simply run
// again, and each of its operations takes time.

#include <deque>
#include <vector>

#include "machine/rules/sequence_walker.hpp"
#include "timing/timed_stream.hpp"

namespace ironsand::timing {

class TimedSequence final : public Process, private machine::SequenceWalker {
 public:
  /// If it `settles`, it sets a lock only once nothing else can move, as the Machine does.
  TimedSequence(SharedState& shared, std::deque<TimedChannel>& channels,
                machine::DescriptorTables& tables, const std::vector<std::int64_t>& numbers,
                bool settles);

  void act() override { has_ended_ = walk(); }
  bool has_ended() const { return has_ended_; }
  /// Nothing can move. Returns whether that is what it was waiting for.
  bool go_on_after_settling();

  std::int64_t waits = 0;
  /// The first task that found its channel's queue full, or null.
  const ChannelOperation* overflowing_task = nullptr;

 private:
  bool perform(const ir::WriteParameter& op) override;
  bool perform(const ir::SetLock& op) override;
  bool perform(const ir::ConfigureTask& op) override;
  bool perform(const ir::StartTask& op) override;
  bool perform(const ir::AwaitTask& op) override;
  bool perform(const ir::FreeTask& op) override;
  bool perform(const ir::AwaitToken& op) override;

  bool await(int channel);
  /// Sleeps the first time that an operation asks, and is true the second.
  bool has_spent(double nanoseconds);
  bool has_written_register();

  SharedState& shared_;
  std::deque<TimedChannel>& channels_;
  machine::DescriptorTables& tables_;
  machine::CallData call_;
  std::vector<machine::ConfiguredTask> tasks_;
  bool settles_;
  bool is_settling_ = false, has_settled_ = false;
  bool is_spending_ = false;
  bool has_ended_ = false;
};

}  // namespace ironsand::timing
