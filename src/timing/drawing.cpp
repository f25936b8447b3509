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
  pens_.resize(tracks.size());
  turn(sequence_track, -entry, {Activity::dispatch});
  rest(sequence_track, 0);
}

Doing Drawing::describe(const Turn& turn) const {
  const ir::Design& design = image_.design;
  Doing doing{turn.activity};
  if (turn.where != nullptr) doing.where = *turn.where;
  if (turn.channel != ir::none) doing.fifo = fifo_at(design, image_.channels[turn.channel].end);
  const auto fifo_name = [&] { return design.fifos[doing.fifo].name(); };
  switch (turn.activity) {
    case Activity::dispatch:
      doing.name = "dispatch";
      break;
    case Activity::issue:
      doing.name = "issue";
      break;
    case Activity::kernel:
      doing.kernel = turn.subject;
      doing.name = design.kernels[turn.subject].symbol();
      break;
    case Activity::traced:
      doing.name = "traced code";
      break;
    case Activity::transfer:
      doing.name = doing.fifo == ir::none ? "transfer" : fifo_name();
      break;
    case Activity::wait_for_task:
      doing.channel = turn.subject;
      doing.fifo = fifo_at(design, image_.channels[turn.subject].end);
      doing.name = "waits for " + image_.describe_channel(turn.subject);
      break;
    case Activity::wait_for_lock:
      doing.lock = turn.subject;
      doing.name = "waits for " + design.describe_lock(turn.subject);
      break;
    case Activity::wait_for_data:
    case Activity::wait_for_space:
      doing.lock = turn.subject;
      if (doing.lock != ir::none) doing.fifo = fifo_at(design, design.locks[doing.lock].end);
      doing.name = fmt::format("waits for {} {}",
                               turn.activity == Activity::wait_for_data ? "data" : "space",
                               doing.fifo != ir::none     ? "in '" + fifo_name() + "'"
                               : turn.channel != ir::none ? "on its stream"
                                                          : "on the cascade");
  }
  return doing;
}

int Drawing::doing_for(int track, const Turn& turn) {
  std::vector<Turn>& known = pens_[track].known;
  const auto found = std::ranges::find_if(known, [&](const Turn& other) {
    return other.activity == turn.activity && other.subject == turn.subject &&
           other.channel == turn.channel;
  });
  if (found != known.end()) return static_cast<int>(found - known.begin());
  known.push_back(turn);
  timeline_.tracks[track].doings.push_back(describe(turn));
  return static_cast<int>(known.size()) - 1;
}

void Drawing::turn(int track, double now, const Turn& turn) {
  const int doing = doing_for(track, turn);
  Pen& pen = pens_[track];
  if (doing == pen.doing && turn.activity != Activity::kernel) return;
  rest(track, now);
  pen.doing = doing;
  pen.since = entry_ + now;
}

void Drawing::rest(int track_id, double now) {
  Pen& pen = pens_[track_id];
  const Span span{pen.since, entry_ + now, std::exchange(pen.doing, ir::none),
                  std::exchange(pen.bytes, 0)};
  if (span.doing == ir::none || span.end <= span.start) return;
  Track& track = timeline_.tracks[track_id];
  Doing& doing = track.doings[span.doing];
  doing.nanoseconds += span.end - span.start;
  ++doing.count;
  if (!is_stall(doing.activity)) {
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
  pens_[track].bytes += bytes;
  timeline_.tracks[track].bytes += bytes;
}

void Drawing::mark(int track, double time, int event) {
  if (room_ < 0 && entry_ + time > timeline_.detailed_until) return;
  timeline_.tracks[track].marks.push_back({entry_ + time, event});
}

Timeline Drawing::finish(double now, bool is_deadlock) {
  for (int id = 0; id < std::ssize(pens_); ++id) {
    Track& track = timeline_.tracks[id];
    const int doing = pens_[id].doing;
    if (is_deadlock && doing != ir::none && is_stall(track.doings[doing].activity))
      track.stuck_in = doing;
    rest(id, now);
  }
  return std::move(timeline_);
}

}  // namespace ironsand::timing
