#pragma once

// This prints the operations that steer DMAs: chains of descriptors, the sequence's tasks, and
// register writes. The writer of bodies derives from it, and adds arithmetic and control flow.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mlir/write/values.hpp"

namespace ironsand::mlir {

class TransferWriter : protected ValueWriter {
 public:
  void operator()(const ir::UseLock& op);
  void operator()(const ir::SetLock& op);
  void operator()(const ir::WriteParameter& op);
  void operator()(const ir::ConfigureTask& op);
  void operator()(const ir::StartTask& op);
  void operator()(const ir::AwaitTask& op);
  void operator()(const ir::FreeTask& op);
  void operator()(const ir::AwaitToken& op);
  void operator()(const ir::WriteRegister& op);
  void operator()(const ir::WriteBlock& op);
  void operator()(const ir::PatchAddress& op);
  void operator()(const ir::PushQueue& op);
  void operator()(const ir::Require& op);
  void operator()(const ir::LoadDevice& op);
  void operator()(const ir::RunSequence& op);
  void operator()(const ir::ControlPacket& op);
  void operator()(const ir::ReadScratchpad& op);
  void operator()(const ir::SyncScratchpad& op);
  void operator()(const ir::CreateScratchpad& op);
  void operator()(const ir::UpdateFromScratchpad& op);

 protected:
  using ValueWriter::ValueWriter;

  /// If `ops` start with a transfer that was written as `dma_memcpy_nd`, prints it as one. Returns
  /// how many of them it stands for, which is 0 if it printed nothing.
  std::size_t write_memcpy(std::span<const ir::Op> ops);
  /// Block 0 is a region's entry, which has no label.
  void write_chain(const ir::Chain& chain, int first_label);

 private:
  void write_descriptor(const ir::Descriptor& descriptor);
  /// The extent's number, if it is fixed or its value is a constant.
  std::optional<std::int64_t> known(const ir::Extent& extent) const;
  /// A fixed extent is printed as a literal.
  std::string extent_text(const ir::Extent& extent, DType dtype);
  /// A fixed extent is printed as a constant.
  Name word_operand(const ir::Extent& extent);
  void add_offset_parameter(const ir::Descriptor& descriptor,
                            std::vector<std::string>& attributes) const;
  std::string target_symbol(const ir::TaskTarget& target) const;
  std::vector<std::string> place_attributes(const ir::RegisterAddress& at) const;

  /// A task's region holds only descriptors, so what they need is computed here, before it.
  std::vector<Operation>* casts_out_ = nullptr;
};

}  // namespace ironsand::mlir
