#include "machine/sequencer.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "compile/passes.hpp"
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
      tile_registers_(image_, tables_, *this),
      keeps_state_(keeps_state) {
  for (int parameter = 0; parameter < body_.parameter_count; ++parameter) {
    if (!body_.values[parameter].type.is_scalar() && image_.uses.may_drain_into(parameter))
      drained_.push_back(parameter);
  }
  reset();
}

void Sequencer::reset() {
  tile_registers_.reset();
  forget_calls();
}

void Sequencer::forget_calls() {
  calls_.resize(1);
  if (!calls_.back()) calls_.back() = std::make_unique<CallData>();
  this_call().tensors.clear();
  this_call().chains.clear();
  this_call().descriptors.clear();
}

void Sequencer::call(std::span<const Tensor> tensors, std::span<const Scalar> numbers,
                     ReplayRecorder* recorder) {
  recorder_ = recorder;
  listener_ = array_.hardware.listener;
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
  tile_registers_.decode_queued();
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
  if (running == calls_.end()) return forget_calls();
  calls_.erase(calls_.begin(), running);
  calls_.push_back(std::make_unique<CallData>());
}

bool Sequencer::perform(const ir::WriteParameter& op) {
  settle();
  std::array<std::byte, 4> word;
  store_scalar(body_.values[op.value].type.dtype, word.data(), registers_[op.value]);
  write_memory({op.buffer, op.index * std::ssize(word)}, std::bit_cast<std::uint32_t>(word), ~0U);
  return true;
}

void Sequencer::write_memory(BufferByte at, std::uint32_t value, std::uint32_t mask) {
  std::byte* address = array_.hardware.address_of(at.buffer) + at.offset;
  std::uint32_t old = 0;
  std::memcpy(&old, address, sizeof old);
  value = (old & ~mask) | (value & mask);
  if (Monitor* monitor = array_.hardware.monitor.get()) {
    // No reader can tell whether it came before or after a write that changes nothing.
    if (monitor->is_written(at.buffer, address) && value == old) return;
    monitor->access(monitor->sequencer(), at.buffer, address, sizeof value, Monitor::Use::write,
                    {where()});
  }
  if (listener_ != nullptr) listener_->before_write(ir::none, where(), address, sizeof value);
  std::memcpy(address, &value, sizeof value);
  if (recorder_ != nullptr) recorder_->sequence().add_word(address, value);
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
  for (const EncodedDescriptor& descriptor : chain.descriptors) {
    if (descriptor.host != ir::none) check_bounds(descriptor, operation.channel);
  }
  // One run of bytes, made once, always fits a descriptor, and most computed transfers are that.
  if (!operation.chain && chain.runs > 0 &&
      (chain.runs > 1 || chain.descriptors[0].walk.levels > 0)) {
    for (Diagnostic& warning : check_computed_transfer(design_, op, registers_.data())) {
      array_.hardware.findings.warn(std::move(warning));
    }
  }
  ConfiguredTask& task = tasks_.emplace_back(tables_.number_task(operation, chain, this_call()));
  checks_.before_write(task, this_call());
  tables_.write(task, this_call());
  name_task(op.result);
  return true;
}

void Sequencer::check_bounds(const EncodedDescriptor& descriptor, int channel) {
  const int parameter = descriptor.host;
  const std::vector<Tensor>& tensors = this_call().tensors;
  if (parameter < 0 || parameter >= std::ssize(tensors) || !tensors[parameter]) {
    raise({Kind::signature, descriptor.where,
           fmt::format(
               "{} points into argument {}, counted from 0, which is not a tensor of the call",
               image_.describe_channel(channel), parameter)});
  }
  if (descriptor.reach <= tensors[parameter].bytes()) return;
  const Type& type = body_.values[parameter].type;
  const std::int64_t element = size_of(type.dtype);
  raise({Kind::out_of_bounds,
         descriptor.where,
         fmt::format("{} reaches element {} of host tensor {}, which has {}",
                     image_.describe_channel(channel), descriptor.reach / element - 1,
                     parameter + 1, counted(type.elements(), "element")),
         {{descriptor.where,
           fmt::format(
               "it starts at element {} and ends {} too far; lower its offset, sizes or strides",
               descriptor.offset / element, descriptor.reach / element - type.elements())}}});
}

bool Sequencer::perform(const ir::StartTask& op) {
  const ConfiguredTask& task = tasks_[task_named(op.task)];
  checks_.before_start(task, this_call(), where());
  if (task.first != nullptr && image_.writes_registers)
    tile_registers_.decode_chain(*task.first, task.operation->channel);
  push(task.operation->channel, task.queued(this_call()));
  return true;
}

void Sequencer::push(int channel, const QueuedTask& task) {
  if (task.first != nullptr)
    checks_.before_push(array_.channels[channel], task.first->fields->where);
  array_.channels[channel].enqueue(task);
}

bool Sequencer::perform(const ir::WriteRegister& op) {
  tile_registers_.write(op.at, value_of(op.value), value_of(op.mask), this_call(), where());
  return true;
}

bool Sequencer::perform(const ir::WriteBlock& op) {
  tile_registers_.write(op, this_call(), where());
  return true;
}

bool Sequencer::perform(const ir::PatchAddress& op) {
  tile_registers_.patch_address(op, value_of(op.offset), this_call(), where());
  return true;
}

bool Sequencer::perform(const ir::PushQueue& op) {
  tile_registers_.push(queue_of(design_, op, where()), value_of(op.descriptor),
                       value_of(op.repeats), op.issue_token, this_call(), where());
  return true;
}

bool Sequencer::is_queued(const WrittenDescriptor& descriptor) const {
  return descriptor.channel != ir::none &&
         array_.channels[descriptor.channel].will_read(descriptor);
}

void Sequencer::reset_channel(int channel) {
  array_.stream_of(array_.channels[channel]).abort(array_.channels[channel]);
}

void Sequencer::control_core(int core, bool restarts, bool runs) {
  array_.cores[core].control(restarts, runs);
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
