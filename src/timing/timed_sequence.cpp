#include "timing/timed_sequence.hpp"

#include <bit>
#include <utility>

namespace ironsand::timing {

TimedSequence::TimedSequence(SharedState& shared, std::deque<TimedChannel>& channels,
                             machine::DescriptorTables& tables,
                             const std::vector<std::int64_t>& numbers, bool settles)
    : SequenceWalker(shared.image.design, shared.image.sequence),
      shared_(shared),
      channels_(channels),
      tables_(tables),
      settles_(settles) {
  std::vector<Scalar> scalars;
  scalars.reserve(numbers.size());
  for (const std::int64_t bits : numbers) scalars.push_back(std::bit_cast<Scalar>(bits));
  begin(scalars);
}

bool TimedSequence::has_spent(double nanoseconds) {
  is_spending_ = !is_spending_;
  if (!is_spending_) return true;
  shared_.draw(Drawing::sequence_track, {Activity::issue});
  shared_.clock.sleep(*this, nanoseconds, Cause::sequence);
  return false;
}

bool TimedSequence::has_written_register() {
  return has_spent(shared_.chip.register_write_cycles / shared_.chip.gigahertz);
}

bool TimedSequence::perform(const ir::WriteParameter& /*op*/) { return has_written_register(); }

bool TimedSequence::perform(const ir::SetLock& op) {
  is_settling_ = settles_ && !has_settled_;
  if (is_settling_ || !has_written_register()) return false;
  has_settled_ = false;
  shared_.set(shared_.locks[op.lock], op.value);
  return true;
}

bool TimedSequence::perform(const ir::ConfigureTask& op) {
  const auto descriptors = static_cast<double>(op.chain.descriptors.size());
  if (!has_spent(descriptors * shared_.chip.task_nanoseconds)) return false;
  const ChannelOperation& operation = shared_.image.channel_operations[channel_operation()];
  const EncodedChain& chain =
      operation.chain ? *operation.chain
                      : call_.chains.emplace_back(encode_task(design_, op, registers_.data()));
  tables_.write(tasks_.emplace_back(tables_.number_task(operation, chain, call_)), call_);
  name_task(op.result);
  return true;
}

bool TimedSequence::perform(const ir::StartTask& op) {
  if (!has_written_register()) return false;
  const machine::ConfiguredTask& task = tasks_[task_named(op.task)];
  TimedChannel& channel = channels_[task.operation->channel];
  // The running task is not counted, so that a prediction's error alone raises no alarm.
  if (std::ssize(channel.tasks()) > task_queue_depth && overflowing_task == nullptr)
    overflowing_task = task.operation;
  channel.enqueue(task.queued(call_));
  return true;
}

bool TimedSequence::perform(const ir::AwaitTask& op) {
  machine::ConfiguredTask& task = tasks_[task_named(op.task)];
  if (!await(task.operation->channel)) return false;
  tables_.give_back(task);
  return true;
}

bool TimedSequence::perform(const ir::FreeTask& op) {
  tables_.give_back(tasks_[task_named(op.task)]);
  return true;
}

bool TimedSequence::perform(const ir::AwaitToken& /*op*/) {
  return await(shared_.image.channel_operations[channel_operation()].channel);
}

bool TimedSequence::await(int channel) {
  Counter& tokens = channels_[channel].tokens;
  if (tokens.value == 0) {
    SharedState::wait_on(tokens, *this);
    shared_.draw(Drawing::sequence_track, {Activity::wait_for_task, channel, &where()});
    return false;
  }
  if (!has_spent(shared_.chip.task_nanoseconds)) return false;
  --tokens.value;
  ++waits;
  return true;
}

bool TimedSequence::go_on_after_settling() {
  if (!std::exchange(is_settling_, false)) return false;
  has_settled_ = true;
  shared_.clock.wake(*this);
  return true;
}

}  // namespace ironsand::timing
