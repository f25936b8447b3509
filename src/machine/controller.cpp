#include "machine/controller.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/fail.hpp"
#include "machine/check/deadlock.hpp"
#include "machine/check/leftovers.hpp"
#include "machine/shortcuts/plan_aliases.hpp"

namespace ironsand::machine {
namespace {

/// A parked core may be counting towards a lock, so it gets this long before it is called stuck.
constexpr std::chrono::milliseconds parked_grace{300};

}  // namespace

Controller::Controller(TileArray& array, bool keeps_state)
    : checks(array, [this] { settle(); }),
      registers(array.hardware.image, array.hardware.descriptors, *this),
      array_(array),
      sequence_(&array.hardware.image),
      keeps_state_(keeps_state) {
  for (DmaChannel& channel : array.channels) {
    if (channel.image.kind != PortKind::control) continue;
    const ir::Tile& tile = sequence_->tile_of_channel(channel.id);
    const auto is_here = [&](const ControlPort& port) {
      return port.is_at(*tile.column, *tile.row);
    };
    const auto found = std::ranges::find_if(control_ports_, is_here);
    ControlPort& port =
        found != control_ports_.end()
            ? *found
            : control_ports_.emplace_back(array.stream_of(channel).island(), tile, registers,
                                          [this]() -> CallData& { return this_call(); });
    port.connect(channel, array.stream_of(channel));
  }
  reset();
}

void Controller::reset() {
  registers.reset();
  for (ControlPort& port : control_ports_) port.reset();
  forget_calls();
}

void Controller::forget_calls() {
  calls_.resize(1);
  if (!calls_.back()) calls_.back() = std::make_unique<CallData>();
  this_call().tensors.clear();
  this_call().chains.clear();
  this_call().descriptors.clear();
}

void Controller::use_sequence(std::shared_ptr<const Image> image, std::span<HostUse> uses) {
  sequence_ = image.get();
  other_sequence_ = std::move(image);
  uses_ = uses;
}

void Controller::begin_call(std::span<const Tensor> tensors, ReplayRecorder* recorder) {
  recorder_ = recorder;
  this_call().tensors.assign(tensors.begin(), tensors.end());
  this_call().constant_tensors = constant_tensors(tensors);
  if (other_sequence_) this_call().image = other_sequence_;
  array_.hardware.descriptors.begin_sequence();
  checks.may_overflow_queue = false;
  if (Monitor* monitor = array_.hardware.monitor.get())
    monitor->begin_call(tensors, sequence_->uses);
  for (Island& island : array_.scheduler.islands) island.note_host_progress();
}

void Controller::end_call() {
  settle();
  if (const Monitor* monitor = array_.hardware.monitor.get();
      monitor != nullptr && monitor->sanitizes()) {
    checks.end_call();
    for (Diagnostic& finding : find_unread_input(*sequence_, array_.state()))
      array_.hardware.findings.warn(std::move(finding));
  }
  if (keeps_state_) end_aliases();
  release_finished_calls();
  uses_ = {};
}

std::uint64_t Controller::constant_tensors(std::span<const Tensor> tensors) const {
  // An earlier call's drain could write to any of them.
  if (array_.alias_slots.empty() || calls_.size() > 1) return 0;
  std::uint64_t constant = 0;
  for (std::size_t i = 0; i < std::min<std::size_t>(tensors.size(), 64); ++i) {
    const auto is_written_over = [&](int drained) { return overlap(tensors[i], tensors[drained]); };
    if (tensors[i] && std::ranges::none_of(sequence_->uses.declared_drains(), is_written_over))
      constant |= std::uint64_t{1} << i;
  }
  return constant;
}

void Controller::end_aliases() {
  if (std::exchange(this_call().constant_tensors, 0) == 0) return;
  copy_host_aliases(array_);
  for (DmaChannel& channel : array_.channels) channel.forbid_aliases();
}

void Controller::settle() {
  if (std::exchange(is_settling_, true)) return;
  struct Settled {
    ~Settled() { is_settling = false; }
    bool& is_settling;
  } const settled{is_settling_};
  registers.decode_queued();
  try {
    array_.scheduler.settle();
    if (recorder_ != nullptr) recorder_->end_phase();
  } catch (const OutOfPatience& stuck) {
    const auto& islands = array_.scheduler.islands;
    const auto is_stuck = [&](const Island& island) { return &island == stuck.island; };
    const auto position =
        static_cast<int>(std::ranges::find_if(islands, is_stuck) - islands.begin());
    throw Error(
        explain_no_progress(*sequence_, array_.state(), position, stuck.island->idle_seconds));
  }
}

void Controller::release_finished_calls() {
  const auto is_running = [&](const std::unique_ptr<CallData>& call) {
    return std::ranges::any_of(array_.channels, [&](const DmaChannel& channel) {
      return !channel.tasks().empty() &&
             std::ranges::count(channel.tasks(), call.get(), &QueuedTask::call) > 0;
    });
  };
  // Tasks end in order, so only the oldest calls need looking at.
  const auto running = std::ranges::find_if(calls_, is_running);
  for (auto call = calls_.begin(); call != running; ++call)
    array_.hardware.descriptors.forget(**call);
  if (running == calls_.end()) return forget_calls();
  calls_.erase(calls_.begin(), running);
  calls_.push_back(std::make_unique<CallData>());
}

std::uint32_t Controller::read_memory(BufferByte at) {
  std::uint32_t word = 0;
  std::memcpy(&word, array_.hardware.address_of(at.buffer) + at.offset, sizeof word);
  return word;
}

void Controller::write_memory(BufferByte at, std::uint32_t value, std::uint32_t mask,
                              const Location& where) {
  std::byte* address = array_.hardware.address_of(at.buffer) + at.offset;
  const std::uint32_t old = read_memory(at);
  value = (old & ~mask) | (value & mask);
  if (Monitor* monitor = array_.hardware.monitor.get()) {
    // No reader can tell whether it came before or after a write that changes nothing.
    if (monitor->is_written(at.buffer, address) && value == old) return;
    monitor->access(monitor->sequencer(), at.buffer, address, sizeof value, Monitor::Use::write,
                    {where});
  }
  if (Listener* listener = array_.hardware.listener)
    listener->before_write(ir::none, where, address, sizeof value);
  std::memcpy(address, &value, sizeof value);
  if (recorder_ != nullptr) recorder_->sequence().add_word(address, value);
}

void Controller::check_bounds(const EncodedDescriptor& descriptor, int channel) {
  const int parameter = descriptor.host;
  const std::vector<Tensor>& tensors = this_call().tensors;
  if (parameter < 0 || parameter >= std::ssize(tensors) || !tensors[parameter] ||
      descriptor.reach > tensors[parameter].bytes())
    refuse_reach(descriptor, channel);
  if (uses_.empty() || descriptor.length == 0) return;
  HostUse& use = uses_[parameter];
  (sequence_->channels[channel].sends() ? use.read : use.written)
      .add(descriptor.offset, descriptor.reach);
}

void Controller::refuse_reach(const EncodedDescriptor& descriptor, int channel) {
  const int parameter = descriptor.host;
  const std::vector<Tensor>& tensors = this_call().tensors;
  if (parameter < 0 || parameter >= std::ssize(tensors) || !tensors[parameter]) {
    fail(Kind::signature, descriptor.where,
         "{} points into argument {}, counted from 0, which is not a tensor of the call",
         sequence_->describe_channel(channel), parameter);
  }
  const std::int64_t element = descriptor.element_bytes;
  const std::int64_t elements = tensors[parameter].bytes() / element;
  throw Error(
      {Kind::out_of_bounds,
       descriptor.where,
       fmt::format("{} reaches element {} of host tensor {}, which has {}",
                   sequence_->describe_channel(channel), descriptor.reach / element - 1,
                   parameter + 1, counted(elements, "element")),
       {{descriptor.where,
         fmt::format(
             "it starts at element {} and ends {} too far; lower its offset, sizes or strides",
             descriptor.offset / element, descriptor.reach / element - elements)}}});
}

void Controller::push(int channel, const QueuedTask& task) {
  if (task.first != nullptr)
    checks.before_push(array_.channels[channel], task.first->fields->where);
  array_.channels[channel].enqueue(task);
}

bool Controller::is_queued(const WrittenDescriptor& descriptor) const {
  return descriptor.channel != ir::none &&
         array_.channels[descriptor.channel].will_read(descriptor);
}

void Controller::reset_channel(int channel) {
  array_.stream_of(array_.channels[channel]).abort(array_.channels[channel]);
}

void Controller::control_core(int core, bool restarts, bool runs) {
  array_.cores[core].control(restarts, runs);
}

void Controller::send(const ir::ControlPacket& packet, const Location& where) {
  if (packet.operation == 0)
    return registers.write(ir::WriteBlock{packet.at, packet.words}, this_call(), where);
  const auto port = std::ranges::find_if(control_ports_, [&](const ControlPort& own) {
    return own.is_at(packet.at.column, packet.at.row);
  });
  if (port == control_ports_.end()) refuse_answer(packet.at, packet.stream, where);
  port->answer(packet.at.offset, packet.length.value_or(1), packet.stream, where);
}

void Controller::await(int id, const Location& where) {
  DmaChannel& channel = array_.channels[id];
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
      throw explain_deadlock(*sequence_, array_.state(), id, where);
    }
  }
  --channel.tokens;
  if (Monitor* monitor = array_.hardware.monitor.get())
    channel.token_clocks.take(monitor->sequencer(), 1);
}

}  // namespace ironsand::machine
