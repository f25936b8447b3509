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
    : SequenceWalker(array.hardware.image.design, array.hardware.image.sequence),
      array_(array),
      image_(array.hardware.image),
      tables_(array.hardware.descriptors),
      checks_(array, [this] { settle(); }),
      keeps_state_(keeps_state) {
  for (int parameter = 0; parameter < body_.parameter_count; ++parameter) {
    if (!body_.values[parameter].type.is_scalar() && image_.uses.may_drain_into(parameter))
      drained_.push_back(parameter);
  }
  reset();
}

void Sequencer::reset() {
  calls_.resize(1);
  if (!calls_.back()) calls_.back() = std::make_unique<CallData>();
  this_call().tensors.clear();
  this_call().chains.clear();
  this_call().descriptors.clear();
}

void Sequencer::call(std::span<const Tensor> tensors, std::span<const Scalar> numbers,
                     ReplayRecorder* recorder) {
  recorder_ = recorder;
  this_call().tensors.assign(tensors.begin(), tensors.end());
  this_call().constant_tensors = constant_tensors(tensors);
  tasks_.clear();
  tables_.begin_sequence();
  checks_.may_overflow_queue = false;
  Monitor* monitor = array_.hardware.monitor.get();
  if (monitor != nullptr) monitor->begin_call(tensors);
  for (Island& island : array_.scheduler.islands) island.note_host_progress();

  begin(numbers);
  walk();
  settle();
  if (monitor != nullptr && monitor->sanitizes()) {
    checks_.end_call();
    for (Diagnostic& finding : find_unread_input(image_, array_.state()))
      array_.hardware.findings.warn(std::move(finding));
  }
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
  if (std::exchange(this_call().constant_tensors, 0) == 0) return;
  copy_host_aliases(array_);
  for (DmaChannel& channel : array_.channels) channel.forbid_aliases();
}

void Sequencer::settle() {
  try {
    array_.scheduler.settle();
    if (recorder_ != nullptr) recorder_->end_phase();
  } catch (const OutOfPatience& stuck) {
    const auto& islands = array_.scheduler.islands;
    const auto is_stuck = [&](const Island& island) { return &island == stuck.island; };
    const auto position =
        static_cast<int>(std::ranges::find_if(islands, is_stuck) - islands.begin());
    throw Error(explain_no_progress(image_, array_.state(), position, stuck.island->idle_seconds));
  }
}

void Sequencer::release_finished_calls() {
  const auto is_running = [&](const std::unique_ptr<CallData>& call) {
    return std::ranges::any_of(array_.channels, [&](const DmaChannel& channel) {
      return !channel.tasks().empty() &&
             std::ranges::count(channel.tasks(), call.get(), &QueuedTask::call) > 0;
    });
  };
  // Tasks end in order, so only the oldest calls need looking at.
  const auto running = std::ranges::find_if(calls_, is_running);
  for (auto call = calls_.begin(); call != running; ++call) tables_.forget(**call);
  if (running == calls_.end()) return reset();
  calls_.erase(calls_.begin(), running);
  calls_.push_back(std::make_unique<CallData>());
}

bool Sequencer::perform(const ir::WriteParameter& op) {
  settle();
  std::array<std::byte, 4> word;
  store_scalar(body_.values[op.value].type.dtype, word.data(), registers_[op.value]);
  std::byte* address = array_.hardware.address_of(op.buffer) + op.index * std::ssize(word);
  if (Monitor* monitor = array_.hardware.monitor.get()) {
    // No reader can tell whether it came before or after a write that changes nothing.
    if (monitor->is_written(op.buffer, address) && std::equal(word.begin(), word.end(), address))
      return true;
    monitor->access(monitor->sequencer(), op.buffer, address, std::ssize(word), Monitor::Use::write,
                    {where()});
  }
  std::ranges::copy(word, address);
  if (recorder_ != nullptr)
    recorder_->sequence().add_word(address, std::bit_cast<std::uint32_t>(word));
  return true;
}

bool Sequencer::perform(const ir::SetLock& op) {
  settle();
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
  check_bounds(chain, operation.channel);
  ConfiguredTask& task = tasks_.emplace_back(tables_.number_task(operation, chain, this_call()));
  checks_.before_write(task, this_call());
  tables_.write(task, this_call());
  name_task(op.result);
  return true;
}

void Sequencer::check_bounds(const EncodedChain& chain, int channel) {
  for (const EncodedDescriptor& descriptor : chain.descriptors) {
    const int parameter = descriptor.host;
    if (parameter == ir::none || descriptor.reach <= this_call().tensors[parameter].bytes())
      continue;
    const Type& type = body_.values[parameter].type;
    raise({Kind::out_of_bounds,
           descriptor.where,
           fmt::format("{} reaches element {} of host tensor {}, which has {}",
                       image_.describe_channel(channel),
                       descriptor.reach / descriptor.element_bytes - 1, parameter + 1,
                       counted(type.elements(), "element")),
           {{descriptor.where,
             fmt::format(
                 "it starts at element {} and ends {} too far; lower its offset, sizes or strides",
                 descriptor.offset / descriptor.element_bytes,
                 descriptor.reach / descriptor.element_bytes - type.elements())}}});
  }
}

bool Sequencer::perform(const ir::StartTask& op) {
  const ConfiguredTask& task = tasks_[task_named(op.task)];
  DmaChannel& channel = array_.channels[task.operation->channel];
  checks_.before_start(task, this_call(), where());
  const std::int64_t earlier = channel.finished_tasks() + std::ssize(channel.tasks());
  for (WrittenDescriptor& descriptor : task.descriptors(this_call())) {
    descriptor.channel = channel.id;
    descriptor.task = earlier;
    descriptor.is_read_once =
        task.chain->runs == 1 && task.chain->descriptors.size() == 1 && descriptor.next == nullptr;
  }
  channel.enqueue(task.queued(this_call()));
  return true;
}

bool Sequencer::perform(const ir::AwaitTask& op) {
  ConfiguredTask& task = tasks_[task_named(op.task)];
  await(array_.channels[task.operation->channel]);
  tables_.give_back(task);
  return true;
}

bool Sequencer::perform(const ir::FreeTask& op) {
  tables_.give_back(tasks_[task_named(op.task)]);
  return true;
}

bool Sequencer::perform(const ir::AwaitToken& /*op*/) {
  await(array_.channels[image_.channel_operations[channel_operation()].channel]);
  return true;
}

void Sequencer::await(DmaChannel& channel) {
  std::optional<std::chrono::steady_clock::time_point> only_parked_since;
  while (channel.tokens == 0) {
    settle();
    if (channel.tokens > 0) break;
    poll_interrupt();
    const bool can_come = std::ranges::any_of(channel.tasks(), &QueuedTask::issues_token);
    if (can_come && array_.scheduler.is_busy()) {
      only_parked_since.reset();
      continue;
    }
    const auto now = std::chrono::steady_clock::now();
    if (!only_parked_since) only_parked_since = now;
    if (!can_come || !array_.scheduler.has_parked() || now - *only_parked_since > parked_grace) {
      throw explain_deadlock(image_, array_.state(), channel.id, where());
    }
  }
  --channel.tokens;
  if (Monitor* monitor = array_.hardware.monitor.get())
    channel.token_clocks.take(monitor->sequencer(), 1);
}

}  // namespace ironsand::machine
