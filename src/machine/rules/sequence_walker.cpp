#include "machine/rules/sequence_walker.hpp"

#include <algorithm>
#include <type_traits>

#include "core/fail.hpp"

namespace ironsand::machine {
namespace {

template <class Op, class... Ops>
constexpr bool is_one_of = (std::is_same_v<Op, Ops> || ...);

/// These become instructions of their own, or are for cores alone.
template <class Op>
constexpr bool never_reaches_sequencer =
    is_one_of<Op, ir::Constant, ir::Binary, ir::Cast, ir::Select, ir::BufferRef, ir::View, ir::Load,
              ir::Store, ir::Copy, ir::Call, ir::For, ir::If, ir::Acquire, ir::Release, ir::UseLock,
              ir::Unary, ir::Reinterpret, ir::Print>;

}  // namespace

void SequenceWalker::begin(std::span<const Scalar> numbers) {
  const std::size_t count = std::min<std::size_t>(numbers.size(), body_.parameter_count);
  std::ranges::copy(numbers.first(count), registers_.begin());
  if (count < numbers.size() || !scratchpad_.empty())
    scratchpad_.assign(numbers.begin() + count, numbers.end());
  at_ = code_.instructions.data();
  tasks_ = 0;
  passes_left_ = passes_between_polls;
}

bool SequenceWalker::walk() {
  while (at_->code != Opcode::halt) {
    if (at_->code == Opcode::sequence) {
      if (listener_ != nullptr) listener_->before_instruction(ir::none, *at_);
      if (!dispatch(*at_->source)) return false;
      ++at_;
    } else if (at_->code == Opcode::vector_loop) {
      at_ = enter_loop(*at_);
    } else if (at_->code == Opcode::repeat_forever) {
      raise({Kind::no_progress, where(), "this loop of the sequence never ends, so no call can"});
    } else {
      at_ = compute(at_, passes_left_);
      if (passes_left_ > 0) continue;
      passes_left_ = passes_between_polls;
      poll();
    }
  }
  return true;
}

bool SequenceWalker::dispatch(const ir::Op& op) {
  return std::visit(
      [&]<class Op>(const Op& own) -> bool {
        if constexpr (never_reaches_sequencer<Op>) {
          raise({Kind::invalid, where(), "a sequence cannot do this"});
        } else if constexpr (std::is_same_v<Op, ir::Require>) {
          if (registers_[own.condition].integer != 0) return true;
          raise({Kind::out_of_bounds, where(), "the design refuses this call: " + own.message});
        } else if constexpr (std::is_same_v<Op, ir::ReadScratchpad>) {
          registers_[own.result].integer =
              static_cast<std::int32_t>(scratchpad_word(own.parameter));
          return true;
        } else if constexpr (std::is_same_v<Op, ir::CreateScratchpad>) {
          return true;
        } else if constexpr (std::is_same_v<Op, ir::SyncScratchpad>) {
          // Lowering leaves one only where there is no parameter to copy.
          if (!design_.scratchpad.empty()) refuse_operation();
          return true;
        } else {
          return perform(own);
        }
      },
      op.what);
}

void SequenceWalker::refuse_operation() const {
  fail(Kind::unsupported, where(), "this use of a sequence with {}", ir::kind_name(*at_->source));
}

bool SequenceWalker::perform(const ir::ControlPacket& /*op*/) { refuse_operation(); }
bool SequenceWalker::perform(const ir::UpdateFromScratchpad& /*op*/) { refuse_operation(); }
bool SequenceWalker::perform(const ir::LoadDevice& /*op*/) { refuse_operation(); }
bool SequenceWalker::perform(const ir::RunSequence& /*op*/) { refuse_operation(); }

std::size_t SequenceWalker::task_named(ir::ValueId value) const {
  const std::int64_t count = registers_[value].integer;
  if (count < 0 || count >= tasks_) raise({Kind::invalid, where(), "this value is not a task"});
  return count;
}

}  // namespace ironsand::machine
