#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "compile/image.hpp"
#include "machine/check/findings.hpp"
#include "machine/check/monitor.hpp"
#include "machine/schedule/island.hpp"

namespace ironsand::machine {

/// What all actors of a machine have in common.
struct Hardware {
  std::byte* address_of(ir::BufferId buffer) const { return memory + image.buffer_offsets[buffer]; }
  /// False for an object that a buffer has borrowed.
  bool owns(const std::byte* address) const {
    return !std::less<const std::byte*>()(address, memory) &&
           std::less<const std::byte*>()(address, memory + image.memory_bytes);
  }
  ir::BufferId buffer_at(const std::byte* address) const {
    const auto& offsets = image.buffer_offsets;
    return static_cast<int>(std::ranges::upper_bound(offsets, address - memory) - offsets.begin()) -
           1;
  }

  const Image& image;
  std::byte* memory;
  std::vector<LockState> locks;
  Findings findings;
  /// Null when there is nothing to watch.
  std::unique_ptr<Monitor> monitor = nullptr;
};

}  // namespace ironsand::machine
