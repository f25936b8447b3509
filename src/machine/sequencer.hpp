#pragma once

// The sequencer runs a call's sequence on the calling thread, and drives the array. Queuing a
// transfer runs nothing: the array runs when the sequence waits, before it changes anything that an
// actor could still see, and before the call returns.

#include <memory>
#include <span>
#include <vector>

#include "machine/array.hpp"
#include "machine/check/transfers.hpp"
#include "machine/rules/registers.hpp"
#include "machine/rules/sequence_walker.hpp"
#include "machine/shortcuts/replay.hpp"

namespace ironsand::machine {

class Sequencer final : private SequenceWalker, private RegisterEffects {
 public:
  /// Without `keeps_state`, the array must be loaded anew after every call.
  Sequencer(TileArray& array, bool keeps_state);
  /// Lets go of the tensors of earlier calls. The array must be loaded anew with it.
  void reset();

  /// By parameter: a tensor in `tensors`, or else a number in `numbers`. `recorder` may be null.
  void call(std::span<const Tensor> tensors, std::span<const Scalar> numbers,
            ReplayRecorder* recorder);

  // Of the last call, for its record.
  std::int64_t tasks_of_call() const { return task_count(); }
  bool may_overflow_queue() const { return checks_.may_overflow_queue; }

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
  void poll() override { poll_interrupt(); }
  void print(const Instruction& instruction) override { print_as("the sequence", instruction); }

  void before_visible_write() override { settle(); }
  bool is_queued(const WrittenDescriptor& descriptor) const override;
  void write_memory(BufferByte at, std::uint32_t value, std::uint32_t mask) override;
  std::int64_t lock_value(ir::LockId lock) const override {
    return array_.hardware.locks[lock].value;
  }
  void set_lock(ir::LockId lock, int value) override { array_.hardware.set_lock(lock, value); }
  void check_bounds(const EncodedDescriptor& descriptor, int channel) override;
  void push(int channel, const QueuedTask& task) override;
  void reset_channel(int channel) override;
  void control_core(int core, bool restarts, bool runs) override;

  CallData& this_call() { return *calls_.back(); }
  void await(DmaChannel& channel);
  /// Runs the array until nothing can move.
  void settle();
  std::uint64_t constant_tensors(std::span<const Tensor> tensors) const;
  void end_aliases();
  void release_finished_calls();
  void forget_calls();

  TileArray& array_;
  const Image& image_;
  DescriptorTables& tables_;
  TransferChecks checks_;
  Registers tile_registers_;
  bool keeps_state_;
  ReplayRecorder* recorder_ = nullptr;
  /// The parameters whose tensors some transfer may write.
  std::vector<int> drained_;
  std::vector<ConfiguredTask> tasks_;
  /// The last is this call's.
  std::vector<std::unique_ptr<CallData>> calls_;
};

}  // namespace ironsand::machine
