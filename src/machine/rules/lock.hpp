#pragma once

// A hardware lock is a six-bit counter. This is the one place that says when it can be acquired
// and what a release does, for cores, descriptors and kernels, here and in the timing model.

#include <cstdint>

#include "ironsand/device/device.hpp"

namespace ironsand::machine {

struct LockCounter {
  enum class Release {
    added,
    /// The counter is full, so the release is lost. Nobody takes units, so nobody can miss it.
    dropped,
    /// A device would lose it, and someone would later wait in vain. Here it is counted all the
    /// same, so that the run can end with a finding instead of a hang.
    past_limit,
  };

  /// Takes `amount` units. An `exact` acquire only looks for that value, and leaves it.
  bool try_acquire(int amount, bool exact) {
    if (exact) return value == amount;
    if (value < amount) return false;
    value -= amount;
    return true;
  }

  Release release(int amount) {
    const bool overflows = value + amount > max_lock_value;
    if (overflows && !is_acquired) return Release::dropped;
    value += amount;
    return overflows ? Release::past_limit : Release::added;
  }

  std::int64_t value = 0;
  /// Whether anyone takes units from it.
  bool is_acquired = true;
};

}  // namespace ironsand::machine
