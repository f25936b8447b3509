#include "timing/drawing.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"

namespace ironsand::timing {
namespace {

ir::FifoId fifo_at(const ir::Design& design, ir::EndId end) {
  return end == ir::none ? ir::none : design.ends[end].fifo;
}

}  // namespace

Activity wait_for(const ir::Lock& lock) {
  if (lock.role == ir::Lock::Role::full_objects) return Activity::wait_for_data;
  return lock.role == ir::Lock::Role::free_objects ? Activity::wait_for_space
                                                   : Activity::wait_for_lock;
}

Drawing::Drawing(const Image& image, double entry, double total, std::int64_t max_spans)
    : image_(image), entry_(entry), room_(max_spans) {
  timeline_.nanoseconds = timeline_.detailed_until = total;
  std::vector<Track>& tracks = timeline_.tracks;
  tracks.push_back({Track::Kind::sequence, ir::none, ir::none, "the sequence"});
  for (int id = 0; id < std::ssize(image.cores); ++id) {
    const ir::Core& core = image.design.cores[id];
    tracks.push_back({Track::Kind::core, id, core.tile, image.design.describe(core)});
  }
  for (int id = 0; id < std::ssize(image.channels); ++id) {
    tracks.push_back(
        {Track::Kind::channel, id, image.channels[id].channel.tile, image.describe_channel(id)});
  }
  open_tracks_.resize(tracks.size());
  change(sequence_track, -entry, {Activity::dispatch});
  rest(sequence_track, 0);
}

TrackState Drawing::describe(const StateChange& change) const {
  const ir::Design& design = image_.design;
  TrackState state{change.activity};
  if (change.where != nullptr) state.where = *change.where;
  if (change.channel != ir::none) state.fifo = fifo_at(design, image_.channels[change.channel].end);
  const auto fifo_name = [&] { return design.fifos[state.fifo].name(); };
  switch (change.activity) {
    case Activity::dispatch:
      state.name = "dispatch";
      break;
    case Activity::issue:
      state.name = "issue";
      break;
    case Activity::kernel:
      state.kernel = change.subject;
      state.name = design.kernels[change.subject].symbol();
      break;
    case Activity::traced:
      state.name = "traced code";
      break;
    case Activity::transfer:
      state.name = state.fifo == ir::none ? "transfer" : fifo_name();
      break;
    case Activity::wait_for_task:
      state.channel = change.subject;
      state.fifo = fifo_at(design, image_.channels[change.subject].end);
      state.name = "waits for " + image_.describe_channel(change.subject);
      break;
    case Activity::wait_for_lock:
      state.lock = change.subject;
      state.name = "waits for " + design.describe_lock(change.subject);
      break;
    case Activity::wait_for_data:
    case Activity::wait_for_space:
      state.lock = change.subject;
      if (state.lock != ir::none) state.fifo = fifo_at(design, design.locks[state.lock].end);
      state.name = fmt::format("waits for {} {}",
                               change.activity == Activity::wait_for_data ? "data" : "space",
                               state.fifo != ir::none       ? "in '" + fifo_name() + "'"
                               : change.channel != ir::none ? "on its stream"
                                                            : "on the cascade");
  }
  return state;
}

int Drawing::state_for(int track, const StateChange& change) {
  std::vector<StateChange>& known = open_tracks_[track].known;
  const auto found = std::ranges::find_if(known, [&](const StateChange& other) {
    return other.activity == change.activity && other.subject == change.subject &&
           other.channel == change.channel;
  });
  if (found != known.end()) return static_cast<int>(found - known.begin());
  known.push_back(change);
  timeline_.tracks[track].states.push_back(describe(change));
  return static_cast<int>(known.size()) - 1;
}

void Drawing::change(int track, double now, const StateChange& change) {
  const int state = state_for(track, change);
  OpenTrack& open = open_tracks_[track];
  if (state == open.state && change.activity != Activity::kernel) return;
  rest(track, now);
  open.state = state;
  open.since = entry_ + now;
}

void Drawing::rest(int track_id, double now) {
  OpenTrack& open = open_tracks_[track_id];
  const Span span{open.since, entry_ + now, std::exchange(open.state, ir::none),
                  std::exchange(open.bytes, 0)};
  if (span.state == ir::none || span.end <= span.start) return;
  Track& track = timeline_.tracks[track_id];
  TrackState& state = track.states[span.state];
  state.nanoseconds += span.end - span.start;
  ++state.count;
  if (!is_stall(state.activity)) {
    track.busy_nanoseconds += span.end - span.start;
    add_load(track, span.start, span.end);
  }
  if (keeps(span.start, span.end)) track.spans.push_back(span);
}

bool Drawing::keeps(double start, double end) {
  // Spans come in the order of their ends, so those that are still open are the last to be kept.
  if (room_-- == 0) timeline_.detailed_until = end;
  return room_ >= 0 || start < timeline_.detailed_until;
}

void Drawing::add_load(Track& track, double start, double end) const {
  const double width = timeline_.nanoseconds / Track::bins;
  for (auto bin = static_cast<int>(start / width); bin < Track::bins && bin * width < end; ++bin) {
    const double covered = std::min(end, (bin + 1) * width) - std::max(start, bin * width);
    track.load[bin] = std::min(1.0F, track.load[bin] + static_cast<float>(covered / width));
  }
}

void Drawing::add_bytes(int track, std::int64_t bytes) {
  open_tracks_[track].bytes += bytes;
  timeline_.tracks[track].bytes += bytes;
}

void Drawing::mark(int track, double time, int event) {
  if (room_ < 0 && entry_ + time > timeline_.detailed_until) return;
  timeline_.tracks[track].marks.push_back({entry_ + time, event});
}

Timeline Drawing::finish(double now, bool is_deadlock) {
  for (int id = 0; id < std::ssize(open_tracks_); ++id) {
    Track& track = timeline_.tracks[id];
    const int state = open_tracks_[id].state;
    if (is_deadlock && state != ir::none && is_stall(track.states[state].activity))
      track.stuck_in = state;
    rest(id, now);
  }
  return std::move(timeline_);
}

}  // namespace ironsand::timing
