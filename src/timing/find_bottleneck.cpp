#include <algorithm>
#include <set>

#include "timing/finished_call.hpp"
#include "timing/recorded_call.hpp"

namespace ironsand::timing {
namespace {

/// Deeper fifos are the bottleneck if they would save this share of the time after the dispatch.
constexpr double worthwhile_saving = 0.15;
/// A fifo is named if this share of the saving is lost without it.
constexpr double needed_share = 0.1;
/// Each costs a simulation.
constexpr std::size_t most_fifos_tried_alone = 8;

void find_busiest(const Image& image, const Timeline& timeline, Breakdown& found) {
  for (const Track& track : timeline.tracks) {
    if (track.kind == Track::Kind::core && track.busy_nanoseconds > found.core_busy_nanoseconds) {
      found.core = track.id;
      found.core_busy_nanoseconds = track.busy_nanoseconds;
      const auto work = [](const TrackState& state) {
        return is_stall(state.activity) ? 0 : state.nanoseconds;
      };
      found.kernel = std::ranges::max_element(track.states, {}, work)->kernel;
    }
    if (track.kind != Track::Kind::channel) continue;
    const ChannelImage& channel = image.channels[track.id];
    if (channel.channel.direction == Direction::send &&
        track.busy_nanoseconds > found.stream_busy_nanoseconds) {
      found.channel = track.id;
      found.stream_busy_nanoseconds = track.busy_nanoseconds;
      found.fifo = channel.end == ir::none ? ir::none : image.design.ends[channel.end].fifo;
    }
  }
  found.busy_cores =
      static_cast<int>(std::ranges::count_if(timeline.tracks, [&](const Track& track) {
        return track.kind == Track::Kind::core && track.busy_nanoseconds > 0 &&
               2 * track.busy_nanoseconds >= found.core_busy_nanoseconds;
      }));
}

/// The locks of free objects in the pools where a core, or a link, can hold every buffer at once.
std::vector<ir::LockId> locks_without_spare_buffer(const ir::Design& design) {
  std::vector<int> held(design.locks.size(), 1), buffers(design.ends.size());
  for (const ir::Core& core : design.cores) {
    ir::walk(core.body.block, [&](const ir::Op& op) {
      const auto* acquire = op.as<ir::Acquire>();
      if (acquire == nullptr) return;
      const ir::Ring& ring = design.ends[acquire->end].ring;
      for (const ir::LockId lock : {ring.take, ring.give}) {
        if (lock != ir::none) held[lock] = std::max<int>(held[lock], std::ssize(acquire->results));
      }
    });
  }
  for (const ir::Buffer& buffer : design.buffers) {
    if (buffer.end != ir::none) ++buffers[buffer.end];
  }
  std::vector<ir::LockId> found;
  for (ir::LockId id = 0; id < std::ssize(design.locks); ++id) {
    const ir::Lock& lock = design.locks[id];
    // A repeating fifo's locks count in repeats, and initial values fill exactly its buffers.
    if (lock.role == ir::Lock::Role::free_objects && lock.initial_value == buffers[lock.end] &&
        buffers[lock.end] <= held[id])
      found.push_back(id);
  }
  return found;
}

/// Simulates the call as if fifos had another buffer. Returns the saving of the fifos that it
/// names.
double find_shallow_fifos(const RecordedCall& call, std::vector<ir::FifoId>& named) {
  const ir::Design& design = call.model->image->design;
  const auto fifo_of = [&](ir::LockId lock) { return design.ends[design.locks[lock].end].fifo; };
  const double time = call.outcome().simulated.end.time;
  const auto saving_with = [&](const std::vector<ir::LockId>& locks) {
    if (locks.empty()) return 0.0;
    const Simulated deeper = simulate(*call.model, *call.record, {call.outcome().settles, locks});
    return deeper.has_ended ? time - deeper.end.time : 0;
  };
  std::vector<ir::LockId> locks = locks_without_spare_buffer(design);
  const double whole = saving_with(locks);
  if (whole < needed_share * worthwhile_saving * time) return 0;

  // Fifos that one line declares are one choice of the user's.
  const auto line_of = [&](ir::LockId lock) { return design.fifos[fifo_of(lock)].where.text(); };
  std::set<std::string> lines;
  for (const ir::LockId lock : locks) lines.insert(line_of(lock));
  double saving = whole;
  for (const std::string& line : lines) {
    if (lines.size() > most_fifos_tried_alone) break;
    std::vector<ir::LockId> others = locks;
    std::erase_if(others, [&](ir::LockId lock) { return line_of(lock) == line; });
    if (const double without = saving_with(others); without > (1 - needed_share) * whole) {
      locks = std::move(others);
      saving = without;
    }
  }
  std::set<ir::FifoId> fifos;
  for (const ir::LockId lock : locks) fifos.insert(fifo_of(lock));
  named.assign(fifos.begin(), fifos.end());
  return saving;
}

}  // namespace

Breakdown FinishedCall::breakdown() const {
  const auto& [simulated, settles, scale] = record->outcome();
  const ChipTable& chip = record->model->chip;
  Breakdown found{.nanoseconds = nanoseconds(),
                  .ddr_bytes = simulated.ddr_bytes,
                  .scattered_ddr_bytes = simulated.scattered_ddr_bytes,
                  .tasks = record->record->tasks,
                  .waits = simulated.waits,
                  .uncounted = simulated.uncounted,
                  .is_extrapolated = !simulated.has_ended && !record->is_deadlock,
                  .chip = std::string(chip.name),
                  .ddr_bytes_per_nanosecond = chip.ddr_bytes_per_nanosecond,
                  .stream_bytes_per_nanosecond = chip.stream_bytes_per_nanosecond()};
  find_busiest(*image, timeline(0), found);

  const double time = simulated.end.time;
  const double saving = simulated.has_ended ? find_shallow_fifos(*record, found.shallow_fifos) : 0;
  const double kept = saving > 0 ? 1 - saving / time : scale;
  for (int cause = 0; cause < cause_count; ++cause)
    found.parts[cause] = simulated.end.parts[cause] * kept;
  const double dispatch = record->entry_nanoseconds(entry);
  found.parts[static_cast<int>(Cause::dispatch)] = dispatch;
  found.parts[static_cast<int>(Cause::shallow_fifo)] = saving;

  // The dispatch is named only if it outweighs all the rest, since no design can shorten it.
  const auto largest = std::max_element(found.parts.begin() + 1, found.parts.end());
  if (dispatch >= time * scale) {
    found.bottleneck = Cause::dispatch;
  } else if (saving >= worthwhile_saving * time) {
    found.bottleneck = Cause::shallow_fifo;
  } else {
    found.bottleneck = static_cast<Cause>(largest - found.parts.begin());
  }
  return found;
}

}  // namespace ironsand::timing
