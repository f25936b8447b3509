#pragma once

// Figures of the tiles that only the compiler needs. Those that users can ask for are in
// `TileLimits`.

#include <array>
#include <cstdint>
#include <span>

#include "ironsand/device/device.hpp"

namespace ironsand {

/// A tile's memory is this many equal banks, which can be used at the same time.
constexpr int memory_banks(TileKind kind) { return kind == TileKind::memory ? 8 : 4; }

/// A buffer starts at a multiple of this: a core's load width, or the word that a DMA moves.
constexpr std::int64_t buffer_alignment(TileKind kind) { return kind == TileKind::memory ? 4 : 32; }

/// The largest size that each of a descriptor's two innermost dimensions can have.
constexpr std::int64_t max_wrap(TileKind kind) { return kind == TileKind::core ? 255 : 1023; }

/// How many steps a descriptor's iteration can take.
constexpr std::int64_t max_iteration_steps = 64;

/// How many rules for packet ids each input port of a stream switch holds.
constexpr int packet_rules_per_port = 4;

/// How many bytes a shim can ask the host's memory for at a time.
inline std::span<const int> burst_lengths(Architecture architecture) {
  static constexpr std::array lengths = {64, 128, 256, 512};
  return std::span(lengths).first(architecture == Architecture::aie2 ? 3 : 4);
}

}  // namespace ironsand
