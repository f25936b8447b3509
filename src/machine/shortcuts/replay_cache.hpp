#pragma once

// A replay fits only calls with the same numbers and the same overlap of tensors. This keeps the
// replays of a Machine's last few kinds of call, and finds the one that fits.

#include <list>
#include <optional>
#include <span>
#include <vector>

#include "machine/record/record.hpp"
#include "machine/shortcuts/replay.hpp"

namespace ironsand::machine {

/// The last few kinds of call that a machine has had, and their replays.
class ReplayCache {
 public:
  struct Entry {
    /// The numbers, and how the tensors lie.
    std::vector<std::int64_t> key;
    std::int64_t calls = 0;
    std::optional<Replay> replay = {};
    std::shared_ptr<const CallRecord> record = {};
  };

  /// The entry for these arguments, which is new unless a recent call's were alike.
  Entry& find(std::span<const Tensor> tensors, std::span<const Scalar> numbers);

 private:
  /// The most recently used first.
  std::list<Entry> entries_;
  std::vector<std::int64_t> key_;
};

}  // namespace ironsand::machine
