#pragma once

// The device's own trace units: each watches up to eight events of one tile.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ironsand/design/dma.hpp"

namespace ironsand {

/// The port of a tile's switch that a `PORT_...` event watches.
struct WatchedPort {
  /// "DMA", "Core", "North", ...
  std::string bundle = "DMA";
  int channel = 0;
  Direction direction = Direction::receive;

  bool operator==(const WatchedPort&) const = default;
};

struct TraceEvent {
  /// As the device names it: "LOCK_STALL", "DMA_S2MM_0_START_TASK", "PORT_RUNNING_0".
  std::string name;
  std::optional<WatchedPort> port = {};
};

struct EventTraceOptions {
  /// The size of the host buffer. Events that come after it is full are lost.
  std::int64_t bytes = 8192;
  /// By default, those of the workers so far. A core tile given twice has its memory traced too.
  std::optional<std::vector<Tile>> tiles = {};

  // Each has the default that it has in IRON.
  std::optional<std::vector<TraceEvent>> core_events = {};
  /// Giving these traces the memory of every core tile in `tiles`.
  std::optional<std::vector<TraceEvent>> core_memory_events = {};
  std::optional<std::vector<TraceEvent>> memory_tile_events = {};
  std::optional<std::vector<TraceEvent>> shim_events = {};

  // These matter on a device only.
  int egress_column = 0;
  bool reuse_output_buffer = false;
};

}  // namespace ironsand
