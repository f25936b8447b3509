#pragma once

// What each tile request needs of its position: DMA channels, and neighbours. The placer chooses by
// it, and messages about channels itemise it.

#include <array>
#include <vector>

#include "design/ir.hpp"
#include "ironsand/core/diagnostic.hpp"

namespace ironsand {

/// A stream at a tile, for the placer's budget and for itemising it.
struct StreamUse {
  std::string name;
  Location where;
};

/// What a tile request asks of its position. Arrays are indexed by `Direction`.
struct Demand {
  /// Streams that need a DMA channel wherever the tile is.
  std::array<std::vector<StreamUse>, 2> streams;
  /// Other cores at the far end of a fifo. A neighbour needs no channel.
  std::array<std::vector<ir::TileId>, 2> peers;
  /// For each of its streams, the tiles at the far end.
  std::vector<std::vector<ir::TileId>> far_ends;
  /// Tiles whose buffers or locks its core uses.
  std::vector<ir::TileId> uses_memory_of;

  int channels(int direction) const { return static_cast<int>(streams[direction].size()); }
};

/// For each tile request.
std::vector<Demand> demands_of(const ir::Design& design);

constexpr std::array<std::string_view, 2> direction_names = {"input", "output"};

/// The error for a tile with more streams in one direction than it has channels.
Diagnostic too_many_streams(const ir::Design& design, ir::TileId tile, int direction,
                            const std::vector<StreamUse>& streams);

}  // namespace ironsand
