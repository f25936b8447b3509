#include "timing/timed_sequence.hpp"

#include <bit>
#include <limits>
#include <utility>

namespace ironsand::timing {

TimedSequence::TimedSequence(Stage& stage, std::deque<TimedChannel>& channels,
                             const std::vector<std::int64_t>& numbers, bool settles)
    : Interpreter(stage.image.design, stage.image.design.sequence, stage.image.sequence),
      stage_(stage),
      channels_(channels),
      at_(code_.instructions.data()),
      settles_(settles) {
  for (std::size_t i = 0; i < numbers.size(); ++i)
    registers_[i] = std::bit_cast<Scalar>(numbers[i]);
}

void TimedSequence::act() {
  while (at_->code != Opcode::halt) {
    if (at_->code == Opcode::sequence) {
      if (!perform(*at_)) return;
      ++at_;
    } else if (at_->code == Opcode::vector_loop) {
      at_ = enter_loop(*at_);
    } else if (at_->code == Opcode::next_lap) {
      return;
    } else {
      int passes = std::numeric_limits<int>::max();
      at_ = compute(at_, passes);
    }
  }
  has_ended_ = true;
}

bool TimedSequence::has_spent(double nanoseconds) {
  is_spending_ = !is_spending_;
  if (!is_spending_) return true;
  stage_.draw(Drawing::sequence_track, {Activity::issue});
  stage_.clock.sleep(*this, nanoseconds, Cause::sequence);
  return false;
}

bool TimedSequence::perform(const Instruction& in) {
  const ir::Op& op = *in.source;
  const double write = stage_.chip.register_write_cycles / stage_.chip.gigahertz;
  if (const auto* task = op.as<ir::ConfigureTask>()) return configure(in, *task);
  if (const auto* wait = op.as<ir::AwaitTask>())
    return await(configured_[registers_[wait->task].integer].operation->channel, op.where);
  if (op.as<ir::AwaitToken>() != nullptr)
    return await(stage_.image.channel_operations[in.imm].channel, op.where);
  if (op.as<ir::WriteParameter>() != nullptr) return has_spent(write);
  if (const auto* start = op.as<ir::StartTask>()) {
    if (!has_spent(write)) return false;
    const Configured& task = configured_[registers_[start->task].integer];
    channels_[task.operation->channel].enqueue(*task.chain, task.operation->task->issue_token);
  } else if (const auto* set = op.as<ir::SetLock>()) {
    is_settling_ = settles_ && !has_settled_;
    if (is_settling_ || !has_spent(write)) return false;
    has_settled_ = false;
    stage_.set(stage_.locks[set->lock], set->value);
  }
  return true;
}

bool TimedSequence::configure(const Instruction& in, const ir::ConfigureTask& task) {
  const auto descriptors = static_cast<double>(task.chain.descriptors.size());
  if (!has_spent(descriptors * stage_.chip.task_nanoseconds)) return false;
  const ChannelOperation& operation = stage_.image.channel_operations[in.imm];
  const EncodedChain& chain =
      operation.chain
          ? *operation.chain
          : computed_chains_.emplace_back(encode_task(design_, task, registers_.data()));
  registers_[task.result].integer = std::ssize(configured_);
  configured_.push_back({&operation, &chain});
  return true;
}

bool TimedSequence::await(int channel, const Location& where) {
  Counter& tokens = channels_[channel].tokens;
  if (tokens.value == 0) {
    Stage::wait_on(tokens, *this);
    stage_.draw(Drawing::sequence_track, {Activity::wait_for_task, channel, &where});
    return false;
  }
  if (!has_spent(stage_.chip.task_nanoseconds)) return false;
  --tokens.value;
  ++waits;
  return true;
}

bool TimedSequence::go_on_after_settling() {
  if (!std::exchange(is_settling_, false)) return false;
  has_settled_ = true;
  stage_.clock.wake(*this);
  return true;
}

}  // namespace ironsand::timing
