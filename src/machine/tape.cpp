#include "machine/tape.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <utility>

#include "machine/array.hpp"
#include "machine/object_use.hpp"

namespace ironsand::machine {
namespace {

/// A thread that is awake starts within a microsecond, so less is worth sharing than in a first
/// run.
constexpr std::int64_t work_worth_sharing = 32 << 10;

bool has_dma_on_parameters(const Image& image) {
  const auto touches = [&](const ir::Chain& chain) {
    return std::ranges::any_of(chain.descriptors, [&](const ir::Descriptor& descriptor) {
      return descriptor.buffer != ir::none && image.design.buffers[descriptor.buffer].is_parameter;
    });
  };
  return std::ranges::any_of(image.design.dmas, touches, &ir::Dma::chain) ||
         std::ranges::any_of(image.channel_operations, [&](const ChannelOperation& operation) {
           return operation.task != nullptr && touches(operation.task->chain);
         });
}

}  // namespace

bool can_be_taped(const TileArray& array) {
  const Image& image = array.hardware.image;
  return !has_dma_on_parameters(image) && std::ranges::all_of(array.cores, [&](const Core& core) {
    return ignores_data(image.design, core.code(), core.kernels());
  });
}

void Tape::play(std::span<const Tensor> tensors, int threads) {
  origins_.assign(1, 0);
  for (const Tensor& tensor : tensors)
    origins_.push_back(tensor ? reinterpret_cast<std::intptr_t>(tensor.data()) : 0);
  for (const Phase& phase : phases_) {
    const int useful = std::min(threads, static_cast<int>(phase.tracks.size()));
    if (useful > 1 && phase.work >= work_worth_sharing) {
      play_on_threads(phase, useful);
    } else {
      for (const Track& track : phase.tracks) track.play(origins_);
    }
  }
}

void Tape::play_on_threads(const Phase& phase, int threads) const {
  struct Shared {
    const Phase& phase;
    std::span<const std::int64_t> origins;
    std::atomic<std::size_t> next = 0;
    std::mutex mutex = {};
    /// That of the first track that failed, whatever the threads.
    std::exception_ptr failure = nullptr;
    std::size_t failed = 0;
  } shared{phase, origins_};
  const std::function<void()> job = [&shared] {
    for (std::size_t i = shared.next++; i < shared.phase.tracks.size(); i = shared.next++) {
      try {
        shared.phase.tracks[i].play(shared.origins);
      } catch (...) {
        const std::lock_guard guard(shared.mutex);
        if (shared.failure && shared.failed < i) continue;
        shared.failure = std::current_exception();
        shared.failed = i;
      }
    }
  };
  {
    const Helpers helpers(threads - 1, job);
    job();
  }
  if (shared.failure) std::rethrow_exception(shared.failure);
}

TapeRecorder::TapeRecorder(TileArray& array)
    : array_(array), islands_(array.scheduler.islands.size()) {
  const ir::Design& design = array.hardware.image.design;
  for (ir::BufferId id = 0; id < std::ssize(design.buffers); ++id) {
    const Tensor& value = design.buffers[id].initial_value;
    if (value) sequence_.add_move(array.hardware.address_of(id), value.data(), value.bytes());
  }
  for (std::size_t i = 0; i < islands_.size(); ++i)
    array.scheduler.islands[i].copier.track = &islands_[i];
  array.recorder = this;
}

TapeRecorder::~TapeRecorder() {
  for (Island& island : array_.scheduler.islands) island.copier.track = nullptr;
  array_.recorder = nullptr;
}

void TapeRecorder::end_phase() {
  // The sequence's writes can wait for the next phase in which something moves.
  const auto is_idle = [](const Track& track) { return track.empty() && !track.is_spoiled(); };
  if (std::ranges::all_of(islands_, is_idle)) return;
  add_phase({&sequence_, 1});
  add_phase(islands_);
}

void TapeRecorder::add_phase(std::span<Track> tracks) {
  if (!tape_) return;
  Tape::Phase phase;
  bool is_spoiled = false;
  for (Track& track : tracks) {
    is_spoiled |= track.is_spoiled();
    phase.work += track.work();
    tape_->size_ += track.size();
    if (!track.empty()) phase.tracks.push_back(std::exchange(track, {}));
  }
  if (is_spoiled || tape_->size_ > Track::max_operands) {
    tape_.reset();
    for (Track& track : islands_) track.spoil();
    sequence_.spoil();
  } else if (!phase.tracks.empty()) {
    tape_->phases_.push_back(std::move(phase));
  }
}

std::optional<Tape> TapeRecorder::finish(std::span<const Tensor> tensors) {
  // After a race, a core may have read a parameter that another design left behind.
  if (!tape_ || array_.hardware.findings.any()) return std::nullopt;
  for (Tape::Phase& phase : tape_->phases_) {
    for (Track& track : phase.tracks) track.relate_to(tensors);
  }
  return std::move(tape_);
}

}  // namespace ironsand::machine
