#pragma once

#include <memory>
#include <span>
#include <vector>

#include "machine/array.hpp"
#include "machine/shortcuts/replay.hpp"

namespace ironsand::machine {

/// Runs the sequence on the calling thread. Queuing a transfer runs nothing; the array runs when
/// the sequence waits, before it writes to a tile, and before the call returns.
class Sequencer final : private Interpreter {
 public:
  /// Without `keeps_state`, the array must be loaded anew after every call.
  Sequencer(TileArray& array, bool keeps_state);
  /// Lets go of the tensors of earlier calls. The array must be loaded anew with it.
  void reset();

  /// By parameter: a tensor in `tensors`, or else a number in `numbers`. `recorder` may be null.
  void call(std::span<const Tensor> tensors, std::span<const Scalar> numbers,
            ReplayRecorder* recorder);

  std::int64_t tasks_of_call() const { return std::ssize(configured_); }

  void operator()(const ir::WriteParameter& op);
  void operator()(const ir::SetLock& op);
  void operator()(const ir::ConfigureTask& op);
  void operator()(const ir::StartTask& op);
  void operator()(const ir::AwaitTask& op);
  void operator()(const ir::AwaitToken& op);
  /// Descriptors were counted when the design was compiled, so freeing one does nothing here.
  template <class Op>
  void operator()(const Op& /*op*/) {}

 private:
  /// A task's register holds its position among these.
  struct Configured {
    const ChannelOperation* operation;
    const EncodedChain* chain;
  };

  const Configured& task_in(ir::ValueId value) const;
  void check_bounds(const Configured& task) const;
  void await(DmaChannel& channel);
  void settle();
  std::uint64_t constant_tensors(std::span<const Tensor> tensors) const;
  void end_aliases();
  void release_finished_calls();

  TileArray& array_;
  const Image& image_;
  bool keeps_state_;
  ReplayRecorder* recorder_ = nullptr;
  /// The parameters that some transfer writes.
  std::vector<int> drained_;
  const Instruction* current_ = nullptr;
  std::vector<Configured> configured_;
  /// The last is this call's.
  std::vector<std::unique_ptr<CallData>> calls_;
};

}  // namespace ironsand::machine
