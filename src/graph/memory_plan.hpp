#pragma once

// An intermediate tensor is needed only from the step that writes it to the last that reads it.
// The plan uses that to let intermediates share one block of memory.

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "ironsand/graph/recording.hpp"

namespace ironsand {

/// For each step, the intermediates that nothing needs once it has run.
std::vector<std::vector<const Storage*>> last_uses(const Recording& recording);

/// Where each intermediate lies in one block of memory. Those that are never needed at the same
/// time may share a place.
struct MemoryPlan {
  explicit MemoryPlan(const Recording& recording);

  std::unordered_map<const Storage*, std::int64_t> offsets;
  std::int64_t bytes = 0;
};

}  // namespace ironsand
