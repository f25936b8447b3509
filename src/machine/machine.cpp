#include "machine/machine.hpp"

#include <bit>
#include <utility>

#include "core/fail.hpp"
#include "machine/check/kernel_fit.hpp"
#include "machine/core/prints.hpp"
#include "machine/sequencer.hpp"
#include "machine/shortcuts/plan_aliases.hpp"
#include "machine/shortcuts/replay_cache.hpp"

namespace ironsand {
namespace {

using LinkedKernels = std::vector<std::vector<LinkedKernel>>;

LinkedKernels link_for(const std::shared_ptr<const Image>& owner, const Options& options) {
  const Image& image = *owner;
  LinkRequest request{image.design.device.architecture(),
                      image.design.kernels,
                      {},
                      options.sanitize,
                      options.patience_seconds,
                      owner};
  for (const Bytecode& code : image.cores) request.calls.push_back(code.kernels);
  return link_kernels(request);
}

/// Only one thread plays a command list, so a few large islands are better run.
bool is_worth_recording(const machine::TileArray& array) {
  const auto large = std::ranges::count_if(array.scheduler.islands, &machine::Island::can_share);
  return (large == 0 || large >= array.scheduler.threads()) && machine::can_be_replayed(array);
}

std::vector<std::vector<KernelTraits>> traits_of(const LinkedKernels& kernels) {
  std::vector<std::vector<KernelTraits>> traits(kernels.size());
  for (std::size_t core = 0; core < kernels.size(); ++core) {
    for (const LinkedKernel& kernel : kernels[core])
      traits[core].push_back({kernel.is_builtin, kernel.may_block});
  }
  return traits;
}

}  // namespace

struct Machine::Parts {
  Parts(std::shared_ptr<const Image> own_image, std::shared_ptr<std::byte> own_memory,
        LinkedKernels kernels, const Options& options, bool keeps_state)
      : image(std::move(own_image)),
        memory(std::move(own_memory)),
        sources(kernels),
        traits(traits_of(kernels)),
        array(*image, memory.get(), std::move(kernels), options),
        controller(array, keeps_state),
        sequencer(std::in_place, array, controller, *image),
        is_stateful(keeps_state),
        prints(machine::has_prints(*image)) {
    if (!options.sanitize) machine::plan_aliases(array);
    if (!keeps_state && !options.sanitize && !prints && is_worth_recording(array))
      replays.emplace();
  }

  void begin_record(std::span<const Scalar> numbers);
  void end_record(bool goes_on);
  void call(std::span<const Tensor> tensors, std::span<const Scalar> numbers,
            machine::ReplayRecorder* recorder);

  std::shared_ptr<const Image> image;
  std::shared_ptr<std::byte> memory;
  KernelSources sources;
  std::vector<std::vector<KernelTraits>> traits;
  machine::TileArray array;
  machine::Controller controller;
  std::optional<machine::Sequencer> sequencer;
  std::optional<machine::ReplayCache> replays;
  /// Written in place, and copied only if no recent one is equal.
  machine::CallRecord record;
  std::shared_ptr<const machine::CallRecord> last;
  machine::RecentRecords recent;
  bool is_stateful;
  bool prints;
  bool was_replayed = false;
  bool records_marks = false, recorded_marks = false;
};

void Machine::Parts::begin_record(std::span<const Scalar> numbers) {
  record.numbers.clear();
  for (const Scalar number : numbers) record.numbers.push_back(std::bit_cast<std::int64_t>(number));
  if (std::exchange(recorded_marks, records_marks) || records_marks) {
    for (machine::Core& core : array.cores) core.record_marks(records_marks);
  }
  record.channel_bytes.resize(array.channels.size());
  for (const machine::DmaChannel& channel : array.channels)
    record.channel_bytes[channel.id] = -channel.bytes_moved;
}

void Machine::Parts::end_record(bool goes_on) {
  record.packet_ids.clear();
  for (machine::DmaChannel& channel : array.channels) {
    record.channel_bytes[channel.id] += channel.bytes_moved;
    if (!channel.packet_ids.empty())
      record.packet_ids[channel.id] = std::exchange(channel.packet_ids, {});
  }
  record.cores.clear();
  record.series.clear();
  for (machine::Core& core : array.cores) record.cores.push_back(core.log.move_to(record.series));
  record.tasks = sequencer->tasks_of_call();
  record.may_overflow_queue = controller.checks.may_overflow_queue;
  const auto& entry = recent.find_or_add(record, goes_on, [this] { return array.state(); });
  if (last != entry.record) last = entry.record;
  record.start = entry.end;
}

void Machine::Parts::call(std::span<const Tensor> tensors, std::span<const Scalar> numbers,
                          machine::ReplayRecorder* recorder) {
  begin_record(numbers);
  machine::Listener* listener = array.hardware.listener;
  array.scheduler.is_serial = prints || listener != nullptr;
  try {
    if (listener != nullptr) listener->begin_call(array);
    sequencer->call(tensors, numbers, recorder);
  } catch (...) {
    end_record(false);
    throw;
  }
  end_record(is_stateful);
}

Machine::Machine(std::shared_ptr<const Image> image, std::shared_ptr<std::byte> memory,
                 const Options& options, bool keeps_state) {
  LinkedKernels kernels = link_for(image, options);
  std::vector<Diagnostic> warnings = image->warnings;
  std::ranges::move(machine::check_kernel_fit(*image, kernels), std::back_inserter(warnings));
  parts_ = std::make_unique<Parts>(std::move(image), std::move(memory), std::move(kernels), options,
                                   keeps_state);
  for (const Diagnostic& warning : warnings) parts_->array.hardware.findings.warn(warning);
  parts_->array.hardware.findings.at_load = std::move(warnings);
}

Machine::~Machine() = default;

void Machine::load() {
  parts_->array.load();
  parts_->controller.reset();
  parts_->record.start = nullptr;
}

void Machine::call(std::span<const Tensor> tensors, std::span<const Scalar> numbers) {
  parts_->call(tensors, numbers, nullptr);
}

void Machine::use_sequence(std::shared_ptr<const Image> image, std::int64_t serial,
                           std::span<HostUse> uses) {
  if (std::exchange(parts_->record.sequence, serial) != serial) {
    parts_->sequencer.emplace(parts_->array, parts_->controller, *image);
    parts_->prints = machine::has_prints(*image);
  }
  parts_->controller.use_sequence(std::move(image), uses);
}

void Machine::open_to_registers() {
  machine::TileArray& array = parts_->array;
  machine::give_up_aliases(array);
  array.hardware.follow_image();
  array.scheduler.join_islands();
  // The states that were recorded lack the new locks.
  parts_->recent = {};
  if (parts_->record.start)
    parts_->record.start = std::make_shared<const machine::MachineState>(array.state());
}

void Machine::come_to_rest() {
  parts_->controller.settle();
  machine::copy_all_aliases(parts_->array);
}

void Machine::mark_written(std::span<const ir::BufferId> buffers) {
  machine::Monitor* monitor = parts_->array.hardware.monitor.get();
  if (monitor == nullptr) return;
  for (const ir::BufferId id : buffers) monitor->mark_written(id);
}

void Machine::warn(const Diagnostic& warning) { parts_->array.hardware.findings.warn(warning); }

const std::shared_ptr<const machine::CallRecord>& Machine::record() const { return parts_->last; }

bool Machine::was_replayed() const { return parts_->was_replayed; }

void Machine::record_marks(bool on) { parts_->records_marks = on; }

void Machine::set_listener(machine::Listener* listener) {
  if (std::exchange(parts_->array.hardware.listener, listener) == nullptr && listener == nullptr)
    return;
  for (machine::Core& core : parts_->array.cores) core.set_listener(listener);
}

const std::vector<std::vector<KernelTraits>>& Machine::kernel_traits() const {
  return parts_->traits;
}

void Machine::load_and_call(std::span<const Tensor> tensors, std::span<const Scalar> numbers) {
  const bool may_replay = parts_->replays && parts_->array.hardware.listener == nullptr;
  machine::ReplayCache::Entry* entry =
      may_replay ? &parts_->replays->find(tensors, numbers) : nullptr;
  parts_->was_replayed = entry != nullptr && entry->replay;
  if (parts_->was_replayed) {
    machine::poll_interrupt();
    entry->replay->play(tensors, parts_->array.scheduler.threads());
    if (parts_->last != entry->record) parts_->last = entry->record;
    return;
  }
  load();
  // Many a call is never repeated, so it is the second that is recorded.
  if (entry == nullptr || ++entry->calls != 2) return call(tensors, numbers);
  machine::ReplayRecorder recorder(parts_->array);
  parts_->call(tensors, numbers, &recorder);
  entry->record = parts_->last;
  entry->replay = recorder.finish(tensors);
}

bool Machine::is_current() const { return parts_->sources.are_current(); }

void Machine::report_warnings() { parts_->array.hardware.findings.report_new(); }

}  // namespace ironsand
