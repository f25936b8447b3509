#pragma once

// Where the predicted time of one call goes. Times are in nanoseconds from the start of the call,
// and ids are positions in the call's Image and its lowered design.

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "design/ir.hpp"

namespace ironsand::timing {

enum class Activity : std::uint8_t {
  // Work.
  dispatch,  ///< The host starts the call, or the array is reconfigured for a step of a graph.
  issue,     ///< The sequence writes descriptors, parameters or locks.
  kernel,
  traced,    ///< The worker's own arithmetic, loops and locks.
  transfer,  ///< Bytes move, or their descriptor is set up.
  // Stalls.
  wait_for_data,   ///< For a full object, or for the other end of a stream or cascade to send.
  wait_for_space,  ///< For a free object, or for the other end to receive.
  wait_for_lock,   ///< For a lock that is no fifo's.
  wait_for_task,   ///< The sequence waits for a channel's token.
};
constexpr int activity_count = 9;
constexpr bool is_stall(Activity activity) { return activity >= Activity::wait_for_data; }

/// What a track does. Each id is `ir::none` where it does not apply.
struct TrackState {
  Activity activity = Activity::traced;
  ir::KernelId kernel = ir::none;
  /// What a stall waits for. A stall on a stream has no lock.
  ir::LockId lock = ir::none;
  ir::FifoId fifo = ir::none;
  /// The channel that the sequence waits for.
  int channel = ir::none;
  /// "scale", "traced code", "in", "waits for data in 'in'". It holds users' text, unescaped.
  std::string name = {};
  Location where = Location::unknown();
  /// Over the whole call, whatever the cap on spans.
  double nanoseconds = 0;
  std::int64_t count = 0;
};

struct Span {
  double start, end;
  /// A position in its track's `states`.
  int state;
  /// Of a transfer.
  std::int64_t bytes = 0;
};

/// A call of `event0()` or `event1()`. A built-in kernel makes one as it starts and as it ends.
struct Mark {
  double time;
  int event;
};

struct Track {
  enum class Kind { sequence, core, channel };
  static constexpr int bins = 256;

  Kind kind;
  /// A position in `design.cores` or in `Image::channels`.
  int id = ir::none;
  ir::TileId tile = ir::none;
  std::string name = {};
  std::vector<TrackState> states = {};
  /// In order, and never overlapping. In a gap it has nothing to do.
  std::vector<Span> spans = {};
  std::vector<Mark> marks = {};

  // These cover the whole call.
  double busy_nanoseconds = 0;
  std::int64_t bytes = 0;
  /// The share of each equal part of the call in which it works.
  std::array<float, bins> load = {};
  /// After a deadlock: the stall that it never leaves, as a position in `states`.
  int stuck_in = ir::none;
};

struct Timeline {
  static constexpr std::int64_t default_max_spans = 200'000;

  /// The call's predicted time. After a deadlock, the time at which the last thing stopped.
  double nanoseconds = 0;
  /// Spans and marks that start later than this were left out. Each track may have one span more
  /// than the cap allows, so that all reach this time.
  double detailed_until = 0;
  /// For turning times into the array's cycles.
  double cycles_per_nanosecond = 1;
  /// The sequence, then each core, then each channel.
  std::vector<Track> tracks;
};

}  // namespace ironsand::timing
