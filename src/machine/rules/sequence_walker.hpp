#pragma once

// Runs a sequence's loops and arithmetic, and hands each operation on the array to a derived class.
// The Machine, the timing model and the writer of bundles all derive from it, so a new operation
// of the IR does not compile until each of them says what it does.

#include <cstddef>

#include "machine/core/interpreter.hpp"

namespace ironsand::machine {

class SequenceWalker : protected Interpreter {
 protected:
  SequenceWalker(const ir::Design& design, const Bytecode& code)
      : Interpreter(design, design.sequence, code) {}

  /// Goes to the start. `numbers` has an entry for each parameter, and then for each word of the
  /// scratchpad that the host has given.
  void begin(std::span<const Scalar> numbers);
  /// Goes on until the sequence ends, which makes it true, or until an operation must wait.
  bool walk();

  // Each is false if the sequence must wait, and is then called again by the next `walk`.
  virtual bool perform(const ir::WriteParameter& op) = 0;
  virtual bool perform(const ir::SetLock& op) = 0;
  virtual bool perform(const ir::ConfigureTask& op) = 0;
  virtual bool perform(const ir::StartTask& op) = 0;
  virtual bool perform(const ir::AwaitTask& op) = 0;
  virtual bool perform(const ir::FreeTask& op) = 0;
  virtual bool perform(const ir::AwaitToken& op) = 0;
  virtual bool perform(const ir::WriteRegister& op) = 0;
  virtual bool perform(const ir::WriteBlock& op) = 0;
  virtual bool perform(const ir::PatchAddress& op) = 0;
  virtual bool perform(const ir::PushQueue& op) = 0;
  // These are `[unsupported]` unless the derived class says what they do.
  virtual bool perform(const ir::ControlPacket& op);
  virtual bool perform(const ir::UpdateFromScratchpad& op);
  virtual bool perform(const ir::LoadDevice& op);
  virtual bool perform(const ir::RunSequence& op);
  /// Called after every `passes_between_polls` passes of loops. It may throw.
  virtual void poll() {}
  static constexpr int passes_between_polls = 1 << 16;

  std::int64_t value_of(const ir::Extent& extent) const {
    return extent.is_fixed() ? extent.constant : registers_[extent.value].integer;
  }
  std::uint32_t scratchpad_word(int position) const {
    return position < std::ssize(scratchpad_)
               ? static_cast<std::uint32_t>(scratchpad_[position].integer)
               : 0;
  }
  /// The line of the operation that is being performed.
  const Location& where() const { return at_->source->where; }
  /// For a `ConfigureTask` or an `AwaitToken`: its position in `Image::channel_operations`.
  std::size_t channel_operation() const { return at_->imm; }

  /// Tasks are counted from 0 in each walk, and a task's value is its count.
  void name_task(ir::ValueId value) { registers_[value].integer = tasks_++; }
  std::size_t task_named(ir::ValueId value) const;
  std::int64_t task_count() const { return tasks_; }

 private:
  bool dispatch(const ir::Op& op);
  [[noreturn]] void refuse_operation() const;

  std::vector<Scalar> scratchpad_;
  const Instruction* at_ = nullptr;
  std::int64_t tasks_ = 0;
  int passes_left_ = 0;
};

}  // namespace ironsand::machine
