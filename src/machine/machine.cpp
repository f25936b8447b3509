#include "machine/machine.hpp"

#include <filesystem>
#include <map>
#include <ranges>

#include "core/fail.hpp"
#include "machine/sequencer.hpp"
#include "machine/tape_shelf.hpp"

namespace ironsand {
namespace {

using LinkedKernels = std::vector<std::vector<LinkedKernel>>;

LinkedKernels link_for(const Image& image, const Options& options) {
  LinkRequest request{image.design.device.architecture(),
                      image.design.kernels,
                      {},
                      options.sanitize,
                      options.patience_seconds};
  for (const Bytecode& code : image.cores) request.calls.push_back(code.kernels);
  return link_kernels(request);
}

std::vector<Diagnostic> stack_warnings(const Image& image, const LinkedKernels& kernels) {
  std::vector<Diagnostic> warnings;
  for (std::size_t core = 0; core < kernels.size(); ++core) {
    const ir::Core& worker = image.design.cores[core];
    const std::int64_t stack = worker.stack_bytes.value_or(default_stack_bytes);
    for (std::size_t i = 0; i < kernels[core].size(); ++i) {
      const LinkedKernel& linked = kernels[core][i];
      const Kernel& kernel = image.design.kernels[image.cores[core].kernels[i]];
      if (linked.stack_bytes <= stack) continue;
      warnings.push_back(
          {Kind::stack,
           linked.stack_user.known() ? linked.stack_user : kernel.where(),
           fmt::format(
               "kernel '{}' keeps about {} bytes of local arrays, and the stack of {} has {}",
               kernel.symbol(), linked.stack_bytes, image.design.describe(worker), stack),
           {{kernel.where(),
             "this is an estimate from the host build; on a device an overflow runs into the "
             "buffers after the stack"},
            {worker.where,
             fmt::format(
                 "give the worker a stack_size of {} or more, or pass the array as a Buffer",
                 linked.stack_bytes + default_stack_bytes)}}});
    }
  }
  return warnings;
}

std::filesystem::file_time_type change_time(const std::string& file) {
  std::error_code missing;
  return std::filesystem::last_write_time(file, missing);
}

using ChangeTimes = std::map<std::string, std::filesystem::file_time_type>;

ChangeTimes input_times(const LinkedKernels& kernels) {
  ChangeTimes times;
  for (const LinkedKernel& kernel : kernels | std::views::join) {
    for (const std::string& file : kernel.inputs) {
      // Looking at the system's headers before every call would cost more than many a call.
      if (!file.starts_with("/usr/") && !times.contains(file)) times[file] = change_time(file);
    }
  }
  return times;
}

/// Only one thread plays a track, so a few large islands are better run.
bool is_worth_taping(const machine::TileArray& array) {
  const auto large = std::ranges::count_if(array.scheduler.islands, &machine::Island::can_share);
  return (large == 0 || large >= array.scheduler.threads()) && machine::can_be_taped(array);
}

}  // namespace

struct Machine::Parts {
  Parts(std::shared_ptr<const Image> own_image, std::shared_ptr<std::byte> own_memory,
        LinkedKernels kernels, const Options& options, bool keeps_state)
      : image(std::move(own_image)),
        memory(std::move(own_memory)),
        inputs(input_times(kernels)),
        array(*image, memory.get(), std::move(kernels), options),
        sequencer(array, keeps_state) {
    if (!keeps_state && !options.sanitize && is_worth_taping(array)) tapes.emplace();
  }

  std::shared_ptr<const Image> image;
  std::shared_ptr<std::byte> memory;
  ChangeTimes inputs;
  machine::TileArray array;
  machine::Sequencer sequencer;
  std::optional<machine::TapeShelf> tapes;
  CallRecord record;
};

Machine::Machine(std::shared_ptr<const Image> image, std::shared_ptr<std::byte> memory,
                 const Options& options, bool keeps_state) {
  LinkedKernels kernels = link_for(*image, options);
  const std::vector<Diagnostic> warnings = stack_warnings(*image, kernels);
  parts_ = std::make_unique<Parts>(std::move(image), std::move(memory), std::move(kernels), options,
                                   keeps_state);
  for (const Diagnostic& warning : warnings) parts_->array.hardware.findings.warn(warning);
}

Machine::~Machine() = default;

void Machine::load() {
  parts_->array.load();
  parts_->sequencer.reset();
}

const CallRecord& Machine::call(std::span<const Tensor> tensors, std::span<const Scalar> numbers) {
  std::vector<std::int64_t>& bytes = parts_->record.channel_bytes;
  bytes.clear();
  for (const machine::DmaChannel& channel : parts_->array.channels)
    bytes.push_back(-channel.bytes_moved);
  parts_->sequencer.call(tensors, numbers);
  for (const machine::DmaChannel& channel : parts_->array.channels)
    bytes[channel.id] += channel.bytes_moved;
  return parts_->record;
}

const CallRecord& Machine::load_and_call(std::span<const Tensor> tensors,
                                         std::span<const Scalar> numbers) {
  machine::TapeShelf::Entry* entry =
      parts_->tapes ? &parts_->tapes->find(tensors, numbers) : nullptr;
  if (entry != nullptr && entry->tape) {
    parts_->array.scheduler.check_interrupt();
    entry->tape->play(tensors, parts_->array.scheduler.threads());
    return entry->record;
  }
  load();
  // Many a call is never repeated, so it is the second that is recorded.
  if (entry == nullptr || ++entry->calls != 2) return call(tensors, numbers);
  machine::TapeRecorder recorder(parts_->array);
  entry->record = call(tensors, numbers);
  entry->tape = recorder.finish(tensors);
  return entry->record;
}

bool Machine::is_current() const {
  return std::ranges::all_of(
      parts_->inputs, [](const auto& input) { return change_time(input.first) == input.second; });
}

void Machine::report_warnings() { parts_->array.hardware.findings.report_new(); }

}  // namespace ironsand
