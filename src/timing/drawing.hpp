#pragma once

// While a call is simulated, each core and channel says what it starts to do and when. This
// collects that into a timeline, for the report and for traces.

#include <cstdint>
#include <vector>

#include "compile/image.hpp"
#include "timing/timeline.hpp"

namespace ironsand::timing {

/// What a process of a simulation starts to do.
struct StateChange {
  Activity activity;
  /// A kernel, the lock of a stall, or the channel that the sequence waits for.
  int subject = ir::none;
  const Location* where = nullptr;
  /// For a transfer, or a stall on a stream: the channel that it is on.
  int channel = ir::none;
};

/// Builds a timeline from a simulation.
class Drawing {
 public:
  /// The simulation's time zero comes after `entry` nanoseconds, and the call lasts `total`.
  Drawing(const Image& image, double entry, double total, std::int64_t max_spans);

  static constexpr int sequence_track = 0;
  static int track_of_core(int core) { return 1 + core; }
  static int track_of_channel(const Image& image, int channel) {
    return 1 + static_cast<int>(image.cores.size()) + channel;
  }

  /// Ends the track's span, unless it goes on with the same, and begins the next.
  void change(int track, double now, const StateChange& change);
  /// Ends the track's span.
  void rest(int track, double now);
  void add_bytes(int track, std::int64_t bytes);
  void mark(int track, double time, int event);

  Timeline finish(double now, bool is_deadlock);

 private:
  struct OpenTrack {
    /// As its track's `states`.
    std::vector<StateChange> known;
    int state = ir::none;
    double since = 0;
    std::int64_t bytes = 0;
  };

  int state_for(int track, const StateChange& change);
  TrackState describe(const StateChange& change) const;
  void add_load(Track& track, double start, double end) const;
  /// Counts one more span, and says whether it is kept.
  bool keeps(double start, double end);

  const Image& image_;
  double entry_;
  std::int64_t room_;
  Timeline timeline_;
  std::vector<OpenTrack> open_tracks_;
};

/// Whether a process that waits for this lock waits for data, for space, or just for a lock.
Activity wait_for(const ir::Lock& lock);

}  // namespace ironsand::timing
