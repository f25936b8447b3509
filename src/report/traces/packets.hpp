#pragma once

// A device sends its event trace to the host as packets, in its event-time mode. This header writes
// and reads that format.

#include <cstdint>
#include <span>
#include <vector>

#include "design/ir.hpp"

namespace ironsand::reporting {

/// Cycles `[start, end)` in which the same events are on, one bit for each slot.
struct EventRun {
  std::int64_t start, end;
  std::uint8_t events;

  bool operator==(const EventRun&) const = default;
};

/// What one trace unit saw, in order.
struct UnitTrace {
  ir::TraceUnit::Module module;
  int column, row;
  std::vector<EventRun> runs = {};
};

/// The units' packets in the order in which they fill, as far as `bytes` can hold them. Cycles
/// count from 1.
std::vector<std::uint32_t> encode_packets(const std::vector<UnitTrace>& units, std::int64_t bytes);
/// Adds to each unit's runs. Refuses words that are no trace of these units.
void decode_packets(std::span<const std::uint32_t> words, std::vector<UnitTrace>& units,
                    Location where);

}  // namespace ironsand::reporting
