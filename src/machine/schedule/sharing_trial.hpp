#pragma once

// A second thread in an island moves the island's state between two caches at every kernel call.
// That can cost more than it gains, depending on the processor, so both ways are timed.

#include <chrono>
#include <cstdint>

namespace ironsand::machine {

/// Compares an island's pace on one thread with its pace on several. No result depends on it.
class SharingTrial {
 public:
  using Clock = std::chrono::steady_clock;

  bool allows_joining() const { return windows_to_wait_ == 0; }

  /// The island starts again after a pause, which must not count.
  void resume() { last_ = {}; }

  /// Takes the work that was done since the last call. Returns whether joining has just become
  /// allowed.
  bool count(std::int64_t work, Clock::time_point now, bool is_shared) {
    const Clock::time_point before = last_;
    last_ = now;
    if (before == Clock::time_point{}) return false;
    Window& window = is_shared ? shared_ : alone_;
    window.work += work;
    window.time += now - before;
    if (++window.counts < least_counts || window.time < least_time) return false;
    const double pace = static_cast<double>(window.work) / static_cast<double>(window.time.count());
    window = {};
    if (!is_shared) {
      pace_alone_ = pace;
      if (windows_to_wait_ == 0) return false;
      return --windows_to_wait_ == 0;
    }
    // One slow window may be the time that a thread took to wake.
    slow_windows_ = pace < pace_alone_ ? slow_windows_ + 1 : 0;
    if (slow_windows_ == 2) {
      slow_windows_ = 0;
      windows_to_wait_ = windows_between_trials;
    }
    return false;
  }

 private:
  struct Window {
    std::int64_t work = 0;
    Clock::duration time = {};
    int counts = 0;
  };
  static constexpr std::chrono::microseconds least_time{300};
  static constexpr int least_counts = 3;
  /// Trials that fail then take about one part in a hundred of the time.
  static constexpr int windows_between_trials = 128;

  Window alone_, shared_;
  Clock::time_point last_ = {};
  double pace_alone_ = 0;
  int slow_windows_ = 0;
  /// The first window measures the pace alone.
  int windows_to_wait_ = 1;
};

}  // namespace ironsand::machine
