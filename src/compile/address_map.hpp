#pragma once

// Registers and kernels name memory by its address on a tile, and a lock by its number there.
// This maps both back to the buffers and locks of a design that has been through every pass.

#include <optional>

#include "design/ir.hpp"

namespace ironsand {

struct TilePlace {
  int column, row;
};

struct BufferByte {
  ir::BufferId buffer;
  std::int64_t offset;
};

/// Nothing if no buffer lies at that address of the tile's own memory.
std::optional<BufferByte> buffer_at_address(const ir::Design& design, TilePlace tile,
                                            std::int64_t address);

/// `ir::none` if the design gives that number to no lock of the tile.
ir::LockId lock_with_number(const ir::Design& design, TilePlace tile, int number);

/// A core numbers the locks of its south, west and north neighbours first, and then its own.
ir::LockId lock_seen_from_core(const ir::Design& design, const ir::Tile& core, unsigned number);

}  // namespace ironsand
