#include "machine/sequencer.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/fail.hpp"
#include "machine/check/deadlock.hpp"
#include "machine/check/leftovers.hpp"
#include "machine/shortcuts/plan_aliases.hpp"

namespace ironsand::machine {
namespace {

constexpr std::size_t max_tasks_per_call = 1 << 22;
/// A parked core may be counting towards a lock, so it gets this long before it is called stuck.
constexpr std::chrono::milliseconds parked_grace{300};

}  // namespace

Sequencer::Sequencer(TileArray& array, bool keeps_state)
    : Interpreter(array.hardware.image.design, array.hardware.image.design.sequence,
                  array.hardware.image.sequence),
      array_(array),
      image_(array.hardware.image),
      keeps_state_(keeps_state) {
  for (const ChannelOperation& operation : image_.channel_operations) {
    if (operation.task == nullptr ||
        image_.channels[operation.channel].channel.direction == Direction::send)
      continue;
    for (const ir::Descriptor& descriptor : operation.task->chain.descriptors) {
      if (descriptor.host != ir::none && std::ranges::count(drained_, descriptor.host) == 0)
        drained_.push_back(descriptor.host);
    }
  }
  reset();
}

void Sequencer::reset() {
  calls_.resize(1);
  if (!calls_.back()) calls_.back() = std::make_unique<CallData>();
  calls_.back()->tensors.clear();
  calls_.back()->chains.clear();
}

void Sequencer::call(std::span<const Tensor> tensors, std::span<const Scalar> numbers,
                     ReplayRecorder* recorder) {
  recorder_ = recorder;
  calls_.back()->tensors.assign(tensors.begin(), tensors.end());
  std::ranges::copy(numbers, registers_.begin());
  configured_.clear();
  calls_.back()->constant_tensors = constant_tensors(tensors);
  if (array_.hardware.monitor) array_.hardware.monitor->begin_call(tensors);
  for (Island& island : array_.scheduler.islands) island.note_host_progress();

  for (const Instruction* at = code_.instructions.data(); at->code != Opcode::halt;) {
    if (at->code == Opcode::sequence) {
      current_ = at++;
      std::visit(*this, current_->source->what);
    } else if (at->code == Opcode::vector_loop) {
      at = enter_loop(*at);
    } else if (at->code == Opcode::next_lap) {
      raise({Kind::no_progress, at->source->where,
             "this loop of the sequence never ends, so no call can"});
    } else {
      int passes = 1 << 16;
      at = compute(at, passes);
      if (passes == 0) array_.scheduler.check_interrupt();
    }
  }
  settle();
  if (array_.hardware.monitor && array_.hardware.monitor->sanitizes()) check_leftovers(array_);
  if (keeps_state_) end_aliases();
  release_finished_calls();
}

std::uint64_t Sequencer::constant_tensors(std::span<const Tensor> tensors) const {
  // An earlier call's drain could write to any of them.
  if (array_.alias_slots.empty() || calls_.size() > 1) return 0;
  std::uint64_t constant = 0;
  for (std::size_t i = 0; i < std::min<std::size_t>(tensors.size(), 64); ++i) {
    const auto is_written_over = [&](int drained) { return overlap(tensors[i], tensors[drained]); };
    if (tensors[i] && std::ranges::none_of(drained_, is_written_over))
      constant |= std::uint64_t{1} << i;
  }
  return constant;
}

void Sequencer::end_aliases() {
  if (std::exchange(calls_.back()->constant_tensors, 0) == 0) return;
  copy_host_aliases(array_);
  for (DmaChannel& channel : array_.channels) channel.forbid_aliases();
}

void Sequencer::settle() {
  try {
    array_.scheduler.settle();
    if (recorder_ != nullptr) recorder_->end_phase();
  } catch (const OutOfPatience& stuck) {
    throw Error(explain_no_progress(array_, *stuck.island));
  }
}

void Sequencer::release_finished_calls() {
  const auto is_finished = [&](const std::unique_ptr<CallData>& call) {
    return std::ranges::none_of(array_.channels, [&](const DmaChannel& channel) {
      return !channel.tasks.empty() &&
             std::ranges::count(channel.tasks, call.get(), &QueuedTask::call) > 0;
    });
  };
  if (calls_.size() == 1 && is_finished(calls_.back())) return reset();
  // Tasks end in order, so only the oldest calls need looking at.
  calls_.erase(calls_.begin(), std::ranges::find_if_not(calls_, is_finished));
  calls_.push_back(std::make_unique<CallData>());
}

void Sequencer::operator()(const ir::WriteParameter& op) {
  settle();
  std::array<std::byte, 4> word;
  store_scalar(body_.values[op.value].type.dtype, word.data(), registers_[op.value]);
  std::byte* address = array_.hardware.address_of(op.buffer) + op.index * std::ssize(word);
  if (Monitor* monitor = array_.hardware.monitor.get()) {
    // No reader can tell whether it came before or after a write that changes nothing.
    if (monitor->is_written(op.buffer, address) && std::equal(word.begin(), word.end(), address))
      return;
    monitor->access(monitor->sequencer(), op.buffer, address, std::ssize(word), Monitor::Use::write,
                    {current_->source->where});
  }
  std::ranges::copy(word, address);
  if (recorder_ != nullptr)
    recorder_->sequence().add_word(address, std::bit_cast<std::uint32_t>(word));
}

void Sequencer::operator()(const ir::SetLock& op) {
  settle();
  if (array_.hardware.monitor) array_.hardware.monitor->set_lock(op.lock, op.value);
  array_.hardware.locks[op.lock].set(op.value);
}

void Sequencer::operator()(const ir::ConfigureTask& op) {
  const ChannelOperation& operation = image_.channel_operations[current_->imm];
  if (configured_.size() == max_tasks_per_call) {
    raise({Kind::no_progress, current_->source->where,
           fmt::format("the sequence has made {} transfers in one call, and does not seem to end",
                       max_tasks_per_call)});
  }
  const EncodedChain* chain =
      operation.chain
          ? &*operation.chain
          : &calls_.back()->chains.emplace_back(encode_task(design_, op, registers_.data()));
  registers_[op.result].integer = std::ssize(configured_);
  check_bounds(configured_.emplace_back(Configured{&operation, chain}));
}

void Sequencer::check_bounds(const Configured& task) const {
  for (const EncodedDescriptor& descriptor : task.chain->descriptors) {
    const int parameter = descriptor.source->host;
    if (parameter == ir::none || descriptor.reach <= calls_.back()->tensors[parameter].bytes())
      continue;
    const Type& type = body_.values[parameter].type;
    raise({Kind::out_of_bounds,
           descriptor.source->where,
           fmt::format("{} reaches element {} of host tensor {}, which has {}",
                       image_.describe_channel(task.operation->channel),
                       descriptor.reach / descriptor.element_bytes - 1, parameter + 1,
                       counted(type.elements(), "element")),
           {{descriptor.source->where,
             fmt::format(
                 "it starts at element {} and ends {} too far; lower its offset, sizes or strides",
                 descriptor.offset / descriptor.element_bytes,
                 descriptor.reach / descriptor.element_bytes - type.elements())}}});
  }
}

const Sequencer::Configured& Sequencer::task_in(ir::ValueId value) const {
  const auto position = static_cast<std::size_t>(registers_[value].integer);
  if (position >= configured_.size())
    raise({Kind::invalid, current_->source->where, "this value is not a task"});
  return configured_[position];
}

void Sequencer::operator()(const ir::StartTask& op) {
  const Configured& task = task_in(op.task);
  DmaChannel& channel = array_.channels[task.operation->channel];
  channel.enqueue({task.chain, calls_.back().get(), task.operation->task->issue_token});
  if (array_.hardware.monitor && array_.hardware.monitor->sanitizes())
    check_queue_depth(array_, channel);
  array_.stream_of(channel).wake();
}

void Sequencer::operator()(const ir::AwaitTask& op) {
  await(array_.channels[task_in(op.task).operation->channel]);
}

void Sequencer::operator()(const ir::AwaitToken& /*op*/) {
  await(array_.channels[image_.channel_operations[current_->imm].channel]);
}

void Sequencer::await(DmaChannel& channel) {
  std::optional<std::chrono::steady_clock::time_point> only_parked_since;
  while (channel.tokens == 0) {
    settle();
    if (channel.tokens > 0) break;
    array_.scheduler.check_interrupt();
    const bool can_come = std::ranges::any_of(channel.tasks, &QueuedTask::issues_token);
    if (can_come && array_.scheduler.is_busy()) {
      only_parked_since.reset();
      continue;
    }
    const auto now = std::chrono::steady_clock::now();
    if (!only_parked_since) only_parked_since = now;
    if (!can_come || !array_.scheduler.has_parked() || now - *only_parked_since > parked_grace) {
      throw explain_deadlock(array_, channel, current_->source->where);
    }
  }
  --channel.tokens;
  if (Monitor* monitor = array_.hardware.monitor.get())
    channel.token_clocks.take(monitor->sequencer(), 1);
}

}  // namespace ironsand::machine
