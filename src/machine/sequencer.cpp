#include "machine/sequencer.hpp"

#include <array>
#include <bit>
#include <utility>

#include "compile/passes.hpp"
#include "core/fail.hpp"

namespace ironsand::machine {
namespace {

constexpr std::size_t max_tasks_per_call = 1 << 22;

}  // namespace

Sequencer::Sequencer(TileArray& array, Controller& controller, const Image& image)
    : SequenceWalker(image.design, image.sequence),
      array_(array),
      controller_(controller),
      image_(image),
      tables_(array.hardware.descriptors) {}

void Sequencer::call(std::span<const Tensor> tensors, std::span<const Scalar> numbers,
                     ReplayRecorder* recorder) {
  listener_ = array_.hardware.listener;
  tasks_.clear();
  controller_.begin_call(tensors, recorder);
  begin(numbers);
  walk();
  controller_.end_call();
}

bool Sequencer::perform(const ir::WriteParameter& op) {
  controller_.settle();
  std::array<std::byte, 4> word;
  store_scalar(body_.values[op.value].type.dtype, word.data(), registers_[op.value]);
  controller_.write_memory({op.buffer, op.index * std::ssize(word)},
                           std::bit_cast<std::uint32_t>(word), ~0U, where());
  return true;
}

bool Sequencer::perform(const ir::SetLock& op) {
  controller_.settle();
  array_.hardware.set_lock(op.lock, op.value);
  return true;
}

bool Sequencer::perform(const ir::ConfigureTask& op) {
  const ChannelOperation& operation = image_.channel_operations[channel_operation()];
  if (tasks_.size() == max_tasks_per_call) {
    raise({Kind::no_progress, where(),
           fmt::format("the sequence has made {} transfers in one call, and does not seem to end",
                       max_tasks_per_call)});
  }
  const EncodedChain& chain =
      operation.chain
          ? *operation.chain
          : this_call().chains.emplace_back(encode_task(design_, op, registers_.data()));
  for (const EncodedDescriptor& descriptor : chain.descriptors) {
    if (descriptor.host != ir::none) controller_.check_bounds(descriptor, operation.channel);
  }
  // One run of bytes, made once, always fits a descriptor, and most computed transfers are that.
  if (!operation.chain && chain.runs > 0 &&
      (chain.runs > 1 || chain.descriptors[0].walk.levels > 0)) {
    for (Diagnostic& warning : check_computed_transfer(design_, op, registers_.data())) {
      array_.hardware.findings.warn(std::move(warning));
    }
  }
  ConfiguredTask& task = tasks_.emplace_back(tables_.number_task(operation, chain, this_call()));
  controller_.checks.before_write(task, this_call());
  tables_.write(task, this_call());
  name_task(op.result);
  return true;
}

bool Sequencer::perform(const ir::StartTask& op) {
  const ConfiguredTask& task = tasks_[task_named(op.task)];
  controller_.checks.before_start(task, this_call(), where());
  if (task.first != nullptr && image_.writes_registers)
    controller_.registers.decode_chain(*task.first, task.operation->channel);
  controller_.push(task.operation->channel, task.queued(this_call()));
  return true;
}

bool Sequencer::perform(const ir::WriteRegister& op) {
  controller_.registers.write(op.at, value_of(op.value), value_of(op.mask), this_call(), where());
  return true;
}

bool Sequencer::perform(const ir::WriteBlock& op) {
  controller_.registers.write(op, this_call(), where());
  return true;
}

bool Sequencer::perform(const ir::PatchAddress& op) {
  controller_.registers.patch_address(op, value_of(op.offset), this_call(), where());
  return true;
}

bool Sequencer::perform(const ir::PushQueue& op) {
  controller_.registers.push(queue_of(design_, op, where()), value_of(op.descriptor),
                             value_of(op.repeats), op.issue_token, this_call(), where());
  return true;
}

bool Sequencer::perform(const ir::AwaitTask& op) {
  ConfiguredTask& task = tasks_[task_named(op.task)];
  controller_.await(task.operation->channel, where());
  tables_.give_back(task);
  return true;
}

bool Sequencer::perform(const ir::FreeTask& op) {
  tables_.give_back(tasks_[task_named(op.task)]);
  return true;
}

bool Sequencer::perform(const ir::AwaitToken& /*op*/) {
  controller_.await(image_.channel_operations[channel_operation()].channel, where());
  return true;
}

bool Sequencer::perform(const ir::ControlPacket& op) {
  controller_.send(op, where());
  return true;
}

bool Sequencer::perform(const ir::UpdateFromScratchpad& op) {
  controller_.registers.update(op, scratchpad_word(op.word), this_call(), where());
  return true;
}

}  // namespace ironsand::machine
