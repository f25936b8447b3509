#pragma once

// The scheduler runs the islands until nothing can move. It shares them among threads when there is
// enough work, and notices Ctrl-C and a design that makes no progress.

#include <atomic>
#include <chrono>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "ironsand/device/options.hpp"
#include "machine/schedule/island.hpp"
#include "os/thread_pool.hpp"

namespace ironsand::machine {

/// Called now and then on the thread that makes a long call; it throws to stop the call. Python
/// sets it once, to hear Ctrl-C.
void set_interrupt_check(void (*check)());
/// Makes that call, unless this thread has just made it.
void poll_interrupt();

/// Thrown when an island has run for longer than the options allow without host memory moving.
struct OutOfPatience {
  const Island* island;
};

/// Runs the islands, on the calling thread alone until that has taken long enough to be worth help.
class Scheduler {
 public:
  Scheduler(std::size_t island_count, const Options& options);

  /// Runs until nothing can move, or until what still moves seems to go round for ever.
  void settle();
  /// From now on any actor may wake any other, so one thread runs all islands in turn.
  void join_islands();
  bool is_busy() const;
  bool has_parked() const;
  int threads() const { return threads_; }

  std::deque<Island> islands;
  /// While this is set no other thread helps, so that everything happens in one fixed order.
  bool is_serial = false;

 private:
  using Clock = std::chrono::steady_clock;

  void run_pending();
  void work(bool is_caller) noexcept;
  /// A guest joins an island that another thread has taken, and may leave it at any time.
  void run(Island& island, bool is_caller, bool is_guest);
  /// Returns whether to go on with the island.
  bool poll(Island& island, bool is_caller, Clock::time_point& last);
  /// Calls for help once the calling thread has done enough alone.
  void count_work(std::int64_t amount);
  void record_failure(std::size_t rank);

  int threads_;
  bool are_joined_ = false;
  double patience_seconds_;
  std::function<void()> help_;

  std::vector<Island*> pending_;
  std::atomic<std::size_t> next_pending_ = 0;
  std::atomic<bool> stop_ = false;
  std::optional<os::Helpers> helpers_;
  std::int64_t caller_work_ = 0;

  std::mutex failure_mutex_;
  std::exception_ptr failure_;
  std::size_t failure_rank_ = 0;
};

}  // namespace ironsand::machine
