#pragma once

// The sequencer runs a call's sequence on the calling thread, and drives the array. Queuing a
// transfer runs nothing: the array runs when the sequence waits, before it changes anything that an
// actor could still see, and before the call returns.

#include <memory>
#include <span>
#include <vector>

#include "machine/array.hpp"
#include "machine/check/transfers.hpp"
#include "machine/rules/sequence_walker.hpp"
#include "machine/shortcuts/replay.hpp"

namespace ironsand::machine {

class Sequencer final : private SequenceWalker {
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
  void poll() override { poll_interrupt(); }

  CallData& this_call() { return *calls_.back(); }
  void check_bounds(const EncodedChain& chain, int channel);
  void await(DmaChannel& channel);
  /// Runs the array until nothing can move.
  void settle();
  std::uint64_t constant_tensors(std::span<const Tensor> tensors) const;
  void end_aliases();
  void release_finished_calls();

  TileArray& array_;
  const Image& image_;
  DescriptorTables& tables_;
  TransferChecks checks_;
  bool keeps_state_;
  ReplayRecorder* recorder_ = nullptr;
  /// The parameters whose tensors some transfer may write.
  std::vector<int> drained_;
  std::vector<ConfiguredTask> tasks_;
  /// The last is this call's.
  std::vector<std::unique_ptr<CallData>> calls_;
};

}  // namespace ironsand::machine
