#pragma once

// What the cores, channels and sequence of one simulation share: the clock, the locks and the
// timeline that is being drawn. Locks follow the Machine's rule, and wake whoever waits for them.

#include <vector>

#include "machine/record/record.hpp"
#include "machine/rules/lock.hpp"
#include "timing/chip.hpp"
#include "timing/clock.hpp"
#include "timing/drawing.hpp"

namespace ironsand::timing {

/// A count that processes wait on: a lock, a channel's tokens, or the words on a cascade.
struct Counter : machine::LockCounter {
  std::vector<Process*> waiters = {};
};

struct SharedState {
  /// Counts it among those that the next change wakes.
  static void wait_on(Counter& counter, Process& process) {
    if (std::ranges::count(counter.waiters, &process) == 0) counter.waiters.push_back(&process);
  }

  void set(Counter& counter, std::int64_t value) {
    counter.value = value;
    wake_waiters(counter);
  }

  void wake_waiters(Counter& counter) {
    for (Process* process : counter.waiters) clock.wake(*process);
    counter.waiters.clear();
  }

  /// Takes the amount or, if `exact`, only looks for it. Otherwise the process stalls on its track.
  bool try_lock(ir::LockId id, int amount, bool exact, Process& process, int track,
                const Location* where) {
    Counter& lock = locks[id];
    if (!lock.try_acquire(amount, exact)) {
      wait_on(lock, process);
      draw(track, {wait_for(image.design.locks[id]), id, where});
      return false;
    }
    if (!exact) wake_waiters(lock);
    return true;
  }

  void give_lock(ir::LockId id, int amount) {
    locks[id].release(amount);
    wake_waiters(locks[id]);
  }

  void sleep_cycles(Process& process, double cycles, Cause cause) {
    clock.sleep(process, cycles / chip.gigahertz, cause);
  }

  void draw(int track, const StateChange& change) const {
    if (drawing != nullptr) drawing->change(track, clock.now().time, change);
  }
  void draw_rest(int track) const {
    if (drawing != nullptr) drawing->rest(track, clock.now().time);
  }

  const Image& image;
  const ChipTable& chip;
  Clock clock;
  Drawing* drawing;
  std::vector<Counter> locks = {};
  std::int64_t ddr_bytes = 0, scattered_ddr_bytes = 0;
};

}  // namespace ironsand::timing
