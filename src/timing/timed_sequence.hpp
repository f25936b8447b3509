#pragma once

// The sequence in a simulation. What it does depends on its numbers alone, so it is simply run
// again, and each of its operations takes time.

#include <deque>
#include <vector>

#include "machine/rules/registers.hpp"
#include "machine/rules/sequence_walker.hpp"
#include "timing/timed_core.hpp"

namespace ironsand::timing {

class TimedSequence final : public Process,
                            private machine::SequenceWalker,
                            private machine::RegisterEffects {
 public:
  /// If it `settles`, it sets a lock or a register only once nothing else can move, as the Machine
  /// does.
  TimedSequence(SharedState& shared, std::deque<TimedChannel>& channels,
                std::deque<TimedCore>& cores, machine::DescriptorTables& tables,
                const std::vector<std::int64_t>& numbers, bool settles);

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
  bool perform(const ir::WriteRegister& op) override;
  bool perform(const ir::WriteBlock& op) override;
  bool perform(const ir::PatchAddress& op) override;
  bool perform(const ir::PushQueue& op) override;
  bool perform(const ir::ControlPacket& op) override;
  bool perform(const ir::UpdateFromScratchpad& op) override;

  void before_visible_write() override {}
  bool is_queued(const machine::WrittenDescriptor& descriptor) const override;
  std::uint32_t read_memory(BufferByte /*at*/) override { return 0; }
  void write_memory(BufferByte /*at*/, std::uint32_t /*value*/, std::uint32_t /*mask*/,
                    const Location& /*where*/) override {}
  std::int64_t lock_value(ir::LockId lock) const override { return shared_.locks[lock].value; }
  void set_lock(ir::LockId lock, int value) override { shared_.set(shared_.locks[lock], value); }
  void check_bounds(const EncodedDescriptor& /*descriptor*/, int /*channel*/) override {}
  void push(int channel, const machine::QueuedTask& task) override {
    channels_[channel].enqueue(task);
  }
  void reset_channel(int channel) override { channels_[channel].abort(); }
  void control_core(int core, bool restarts, bool runs) override {
    cores_[core].control(restarts, runs);
  }

  bool await(int channel);
  /// Like `has_spent`, and first waits for the array if the sequence settles.
  bool has_settled_and_spent(double nanoseconds);
  /// Sleeps the first time that an operation asks, and is true the second.
  bool has_spent(double nanoseconds);
  double register_nanoseconds() const;

  SharedState& shared_;
  std::deque<TimedChannel>& channels_;
  machine::DescriptorTables& tables_;
  std::deque<TimedCore>& cores_;
  machine::Registers tile_registers_;
  machine::CallData call_;
  std::vector<machine::ConfiguredTask> tasks_;
  bool settles_;
  bool is_settling_ = false, has_settled_ = false;
  bool is_spending_ = false;
  bool has_ended_ = false;
};

}  // namespace ironsand::timing
