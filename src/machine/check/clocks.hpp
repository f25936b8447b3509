#pragma once

// Happens-before. Order passes from agent to agent only with what the hardware passes: the units
// of a lock, the bytes of a stream, a queued task, a completion token. So whether two accesses are
// ordered does not depend on the order in which this run made them.

#include <cstdint>
#include <span>
#include <vector>

namespace ironsand::machine {

/// A double, because every target has a vector maximum for it. It counts exactly to 2^53.
using Time = double;

/// The sequencer, a core or a DMA channel, with what it knows of each tracked agent's time.
struct Agent {
  static constexpr int untracked = -1;

  Time now() const { return clock[component]; }
  bool has_seen(const Agent& other, Time time) const { return clock[other.component] >= time; }

  std::vector<Time> clock;
  /// Its own place in every clock. An untracked agent only passes on what it has heard.
  int component = untracked;
};

/// Units in first-in, first-out order, each with the clock of whoever gave it.
class ClockQueue {
 public:
  void give(Agent& giver, std::int64_t units);
  /// Units that were there from the start order nothing.
  void give_unordered(std::int64_t units) { unordered_ += units; }
  void take(Agent& taker, std::int64_t units);
  /// Orders `watcher` after every unit that is here, and takes none.
  void watch(Agent& watcher) const;
  void clear();

 private:
  std::span<const Time> entry(std::size_t position, std::size_t width) const;

  std::int64_t unordered_ = 0;
  // A ring, whose capacity is a power of two.
  std::vector<std::int64_t> units_;
  std::vector<Time> clocks_;
  std::size_t first_ = 0, count_ = 0;
};

}  // namespace ironsand::machine
