#pragma once

/// @file
/// Settings for the device's trace units, each of which records up to eight events of one tile.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ironsand/design/dma.hpp"

namespace ironsand {

/// The port of a tile's switch that a `PORT_...` event watches.
struct WatchedPort {
  /// The group of wires, by its name in MLIR, such as "DMA", "Core" or "North".
  std::string bundle = "DMA";
  /// The number of the port within that group, from 0.
  int channel = 0;
  /// Which of the two ports with that number is meant. For "DMA", `receive` is the one that feeds
  /// the tile's receiving channel.
  Direction direction = Direction::receive;

  /// Two ports are equal if their bundles, channels and directions are.
  bool operator==(const WatchedPort&) const = default;
};

/// One thing that a trace unit records.
struct TraceEvent {
  /// The device's name for it, such as "LOCK_STALL", "DMA_S2MM_0_START_TASK" or "PORT_RUNNING_0".
  std::string name;
  /// What a `PORT_...` event watches. Events whose names end in the same digit must watch the same
  /// port.
  std::optional<WatchedPort> port = {};
};

/// Which tiles and events `Program::enable_trace` records. A list of events has at most eight, and
/// one that is left unset gets the default that it has in IRON.
struct EventTraceOptions {
  /// The size of the host buffer, at most 256 MiB. Events that come after it is full are lost.
  std::int64_t bytes = 8192;
  /// The tiles to trace. By default they are those of the workers that have been added so far. A
  /// core tile that is given twice has its memory traced too.
  std::optional<std::vector<Tile>> tiles = {};

  /// What to record of each core. By default: its marks, vector instructions, stalls and first DMA
  /// ports.
  std::optional<std::vector<TraceEvent>> core_events = {};
  /// What to record of a core tile's memory and DMA. Setting this traces the memory of every core
  /// tile in `tiles`.
  std::optional<std::vector<TraceEvent>> core_memory_events = {};
  /// What to record of each memory tile. By default: when its first four DMA ports in each
  /// direction run.
  std::optional<std::vector<TraceEvent>> memory_tile_events = {};
  /// What to record of each shim. By default: when its tasks start and finish, and when they wait
  /// for data.
  std::optional<std::vector<TraceEvent>> shim_events = {};

  /// The column whose shim carries the trace to the host. That shim needs a free receiving channel.
  int egress_column = 0;
  /// Makes a run through XRT write the trace after the sequence's last tensor, in the same host
  /// buffer, and not into a buffer of its own.
  bool reuse_output_buffer = false;
};

}  // namespace ironsand
