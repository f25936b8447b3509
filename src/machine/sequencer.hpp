#pragma once

// The sequencer runs one sequence on the calling thread, and has the controller do each of its
// operations. It numbers the sequence's tasks and writes their descriptors.

#include <span>
#include <vector>

#include "machine/controller.hpp"
#include "machine/rules/sequence_walker.hpp"

namespace ironsand::machine {

class Sequencer final : private SequenceWalker {
 public:
  /// The sequence is that of `image`, which has the array's ids.
  Sequencer(TileArray& array, Controller& controller, const Image& image);

  /// By parameter: a tensor in `tensors`, or else a number in `numbers`. `recorder` may be null.
  void call(std::span<const Tensor> tensors, std::span<const Scalar> numbers,
            ReplayRecorder* recorder);

  /// Of the last call, for its record.
  std::int64_t tasks_of_call() const { return task_count(); }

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
  void poll() override { poll_interrupt(); }
  void print(const Instruction& instruction) override { print_as("the sequence", instruction); }

  CallData& this_call() { return controller_.this_call(); }

  TileArray& array_;
  Controller& controller_;
  const Image& image_;
  DescriptorTables& tables_;
  std::vector<ConfiguredTask> tasks_;
};

}  // namespace ironsand::machine
