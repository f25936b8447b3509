#include "timing/timed_sequence.hpp"

#include <bit>
#include <utility>

namespace ironsand::timing {

TimedSequence::TimedSequence(SharedState& shared, std::deque<TimedChannel>& channels,
                             std::deque<TimedCore>& cores, machine::DescriptorTables& tables,
                             const std::vector<std::int64_t>& numbers, bool settles)
    : SequenceWalker(shared.image.design, shared.image.sequence),
      shared_(shared),
      channels_(channels),
      tables_(tables),
      cores_(cores),
      tile_registers_(shared.image, tables, *this),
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

bool TimedSequence::has_settled_and_spent(double nanoseconds) {
  is_settling_ = settles_ && !has_settled_;
  if (is_settling_ || !has_spent(nanoseconds)) return false;
  has_settled_ = false;
  return true;
}

double TimedSequence::register_nanoseconds() const {
  return shared_.chip.register_write_cycles / shared_.chip.gigahertz;
}

bool TimedSequence::perform(const ir::WriteParameter& /*op*/) {
  return has_spent(register_nanoseconds());
}

bool TimedSequence::perform(const ir::SetLock& op) {
  if (!has_settled_and_spent(register_nanoseconds())) return false;
  set_lock(op.lock, op.value);
  return true;
}

bool TimedSequence::perform(const ir::WriteRegister& op) {
  if (!has_settled_and_spent(register_nanoseconds())) return false;
  tile_registers_.write(op.at, value_of(op.value), value_of(op.mask), call_, where());
  return true;
}

// A block and a patch together cost what the descriptor of a task does.
bool TimedSequence::perform(const ir::WriteBlock& op) {
  if (!has_settled_and_spent(shared_.chip.task_nanoseconds / 2)) return false;
  tile_registers_.write(op, call_, where());
  return true;
}

bool TimedSequence::perform(const ir::PatchAddress& op) {
  if (!has_spent(shared_.chip.task_nanoseconds / 2)) return false;
  tile_registers_.patch_address(op, value_of(op.offset), call_, where());
  return true;
}

bool TimedSequence::perform(const ir::PushQueue& op) {
  if (!has_spent(register_nanoseconds())) return false;
  tile_registers_.push(queue_of(design_, op, where()), value_of(op.descriptor),
                       value_of(op.repeats), op.issue_token, call_, where());
  return true;
}

bool TimedSequence::perform(const ir::ControlPacket& op) {
  return op.operation != 0 || perform(ir::WriteBlock{op.at, op.words});
}

bool TimedSequence::perform(const ir::UpdateFromScratchpad& op) {
  if (!has_settled_and_spent(register_nanoseconds())) return false;
  tile_registers_.update(op, scratchpad_word(op.word), call_, where());
  return true;
}

bool TimedSequence::is_queued(const machine::WrittenDescriptor& descriptor) const {
  return descriptor.channel != ir::none && channels_[descriptor.channel].will_read(descriptor);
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
  if (!has_spent(register_nanoseconds())) return false;
  const machine::ConfiguredTask& task = tasks_[task_named(op.task)];
  TimedChannel& channel = channels_[task.operation->channel];
  if (std::ssize(channel.tasks()) >= machine::most_tasks && overflowing_task == nullptr)
    overflowing_task = task.operation;
  if (task.first != nullptr && shared_.image.writes_registers)
    tile_registers_.decode_chain(*task.first, task.operation->channel);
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
  tile_registers_.decode_queued();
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
