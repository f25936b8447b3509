#include "machine/shortcuts/replay.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <utility>

#include "machine/array.hpp"
#include "machine/core/object_use.hpp"

namespace ironsand::machine {
namespace {

/// The least work that is shared among threads. It is lower than the scheduler's, because replays
/// come one after another and find the threads still awake.
constexpr std::int64_t work_worth_sharing = 32 << 10;

/// A DMA could then change what a core reads as a parameter.
bool has_dma_on_parameters(const Image& image) {
  const auto is_channel = [](const BufferUse& use) { return use.user.channel != ir::none; };
  for (ir::BufferId id = 0; id < std::ssize(image.design.buffers); ++id) {
    if (image.design.buffers[id].is_parameter &&
        std::ranges::any_of(*image.uses.of_buffer(id), is_channel))
      return true;
  }
  return false;
}

}  // namespace

bool can_be_replayed(const TileArray& array) {
  const Image& image = array.hardware.image;
  return image.uses.is_known() && !has_dma_on_parameters(image) &&
         std::ranges::all_of(array.cores, [&](const Core& core) {
           return ignores_data(image.design, core.code(), core.kernels());
         });
}

void Replay::play(std::span<const Tensor> tensors, int threads) {
  origins_.assign(1, 0);
  for (const Tensor& tensor : tensors)
    origins_.push_back(tensor ? reinterpret_cast<std::intptr_t>(tensor.data()) : 0);
  for (const Phase& phase : phases_) {
    const int useful = std::min(threads, static_cast<int>(phase.lists.size()));
    if (useful > 1 && phase.work >= work_worth_sharing) {
      play_on_threads(phase, useful);
    } else {
      for (const CommandList& list : phase.lists) list.play(origins_);
    }
  }
}

void Replay::play_on_threads(const Phase& phase, int threads) const {
  struct Shared {
    const Phase& phase;
    std::span<const std::int64_t> origins;
    std::atomic<std::size_t> next = 0;
    std::mutex mutex = {};
    /// That of the first list that failed, whatever the threads.
    std::exception_ptr failure = nullptr;
    std::size_t failed = 0;
  } shared{phase, origins_};
  const std::function<void()> job = [&shared] {
    for (std::size_t i = shared.next++; i < shared.phase.lists.size(); i = shared.next++) {
      try {
        shared.phase.lists[i].play(shared.origins);
      } catch (...) {
        const std::lock_guard guard(shared.mutex);
        if (shared.failure && shared.failed < i) continue;
        shared.failure = std::current_exception();
        shared.failed = i;
      }
    }
  };
  {
    const os::Helpers helpers(threads - 1, job);
    job();
  }
  if (shared.failure) std::rethrow_exception(shared.failure);
}

ReplayRecorder::ReplayRecorder(TileArray& array)
    : array_(array), islands_(array.scheduler.islands.size()) {
  const ir::Design& design = array.hardware.image.design;
  for (ir::BufferId id = 0; id < std::ssize(design.buffers); ++id) {
    const Tensor& value = design.buffers[id].initial_value;
    if (value) sequence_.add_move(array.hardware.address_of(id), value.data(), value.bytes());
  }
  for (std::size_t i = 0; i < islands_.size(); ++i)
    array.scheduler.islands[i].copier.commands = &islands_[i];
}

ReplayRecorder::~ReplayRecorder() {
  for (Island& island : array_.scheduler.islands) island.copier.commands = nullptr;
}

void ReplayRecorder::end_phase() {
  // The sequence's writes can wait for the next phase in which something moves.
  const auto is_idle = [](const CommandList& list) { return list.empty() && !list.is_spoiled(); };
  if (std::ranges::all_of(islands_, is_idle)) return;
  add_phase({&sequence_, 1});
  add_phase(islands_);
}

void ReplayRecorder::add_phase(std::span<CommandList> lists) {
  if (!replay_) return;
  Replay::Phase phase;
  bool is_spoiled = false;
  for (CommandList& list : lists) {
    is_spoiled |= list.is_spoiled();
    phase.work += list.work();
    replay_->size_ += list.size();
    if (!list.empty()) phase.lists.push_back(std::exchange(list, {}));
  }
  if (is_spoiled || replay_->size_ > CommandList::max_operands) {
    replay_.reset();
    for (CommandList& list : islands_) list.spoil();
    sequence_.spoil();
  } else if (!phase.lists.empty()) {
    replay_->phases_.push_back(std::move(phase));
  }
}

std::optional<Replay> ReplayRecorder::finish(std::span<const Tensor> tensors) {
  // After a race, a core may have read a parameter that another design left behind.
  if (!replay_ || array_.hardware.findings.any()) return std::nullopt;
  for (Replay::Phase& phase : replay_->phases_) {
    for (CommandList& list : phase.lists) list.relate_to(tensors);
  }
  return std::move(replay_);
}

}  // namespace ironsand::machine
