#pragma once

// What the parties of one replay have in common.

#include <vector>

#include "machine/record/record.hpp"
#include "timing/chip.hpp"
#include "timing/clock.hpp"
#include "timing/drawing.hpp"

namespace ironsand::timing {

/// A count that parties wait on: a lock, or the words on a cascade.
struct Counter {
  std::int64_t value = 0;
  std::vector<Party*> waiters = {};
};

struct Stage {
  /// Counts it among those that the next change wakes.
  static void wait_on(Counter& counter, Party& party) {
    if (std::ranges::count(counter.waiters, &party) == 0) counter.waiters.push_back(&party);
  }

  void set(Counter& counter, std::int64_t value) {
    counter.value = value;
    for (Party* party : counter.waiters) clock.wake(*party);
    counter.waiters.clear();
  }

  /// Takes the amount or, if `exact`, only looks for it. Otherwise the party stalls on its track.
  bool try_lock(ir::LockId id, int amount, bool exact, Party& party, int track,
                const Location* where) {
    Counter& lock = locks[id];
    if (exact ? lock.value != amount : lock.value < amount) {
      wait_on(lock, party);
      draw(track, {wait_for(image.design.locks[id]), id, where});
      return false;
    }
    if (!exact) set(lock, lock.value - amount);
    return true;
  }

  void give_lock(ir::LockId id, int amount) { set(locks[id], locks[id].value + amount); }

  void sleep_cycles(Party& party, double cycles, Cause cause) {
    clock.sleep(party, cycles / chip.gigahertz, cause);
  }

  void draw(int track, const Turn& turn) const {
    if (drawing != nullptr) drawing->turn(track, clock.now().time, turn);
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
