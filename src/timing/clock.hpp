#pragma once

// The event loop of the simulation. Each core, channel and sequence is a process that acts until it
// must wait or sleep, and the clock wakes them in the order of predicted time.

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <queue>
#include <vector>

#include "timing/breakdown.hpp"

namespace ironsand::timing {

/// A time, with what the chain of events that leads to it was spent on.
struct Moment {
  Moment after(double nanoseconds, Cause cause) const {
    Moment later = *this;
    later.time += nanoseconds;
    later.parts[static_cast<int>(cause)] += nanoseconds;
    return later;
  }

  double time = 0;
  std::array<double, cause_count> parts = {};
};

/// Something that acts until it must wait or let time pass.
class Process {
 public:
  Process() = default;
  virtual ~Process() = default;
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  virtual void act() = 0;

 private:
  friend class Clock;
  Moment due_;
  double ddr_limited_before_ = 0;
  /// Only a waiting process needs waking: one that acts looks at everything again before it waits.
  enum class State { waiting, awake, acting, asleep } state_ = State::waiting;
};

class Clock {
 public:
  Clock(double stream_bytes_per_nanosecond, double ddr_bytes_per_nanosecond)
      : stream_rate_(stream_bytes_per_nanosecond), ddr_rate_(ddr_bytes_per_nanosecond) {}

  const Moment& now() const { return now_; }

  /// It acts at this moment, unless it is asleep.
  void wake(Process& process);
  void sleep(Process& process, double nanoseconds, Cause cause);
  /// Sleeps while that much passes a stream that has `ends` in host memory. Such streams share the
  /// memory's bandwidth equally, and none goes faster than a stream can.
  void sleep_on_ddr(Process& process, double bytes, int ends);

  /// Lets the next process act. False if there is none.
  bool step();

 private:
  struct Alarm {
    double at;
    std::uint64_t order;
    Process* process;
    int ends = 0;

    bool operator<(const Alarm& other) const {
      return at != other.at ? at > other.at : order > other.order;
    }
  };

  double ddr_share() const { return std::min(stream_rate_, ddr_rate_ / ddr_ends_); }
  void bring_ddr_up_to(double time);
  Process& end_ddr_sleep(double time);

  double stream_rate_, ddr_rate_;
  Moment now_;
  std::uint64_t order_ = 0;
  std::deque<Process*> awake_;
  std::priority_queue<Alarm> alarms_;

  // Every stream on DDR moves at the same rate, so one count of bytes serves as the clock of all.
  std::priority_queue<Alarm> ddr_alarms_;
  int ddr_ends_ = 0;
  double ddr_bytes_ = 0, ddr_time_ = 0;
  /// For how long, so far, the memory has held its streams back.
  double ddr_limited_ = 0;
};

}  // namespace ironsand::timing
