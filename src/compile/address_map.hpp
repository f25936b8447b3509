#pragma once

// Registers and kernels name memory by its address on a tile, and a lock by its number there.
// This maps those back to the buffers, locks, channels and cores of a compiled design.

#include "compile/image.hpp"

namespace ironsand {

struct TilePlace {
  int column, row;
};

struct BufferByte {
  ir::BufferId buffer;
  std::int64_t offset;
};

/// Where some bytes of a tile's memory lie: in a buffer that the design uses, or else in the tile's
/// spare memory. Throws `[out-of-bounds]` if they lie partly in such a buffer, or off the tile.
BufferByte memory_at_address(const Image& image, TilePlace tile, std::int64_t address,
                             std::int64_t bytes, Location where);

/// `ir::none` if no flow, chain or task of the design names the channel.
int channel_at(const Image& image, TilePlace tile, Direction direction, int index);
/// A position in `Image::cores`, or `ir::none`.
int core_at(const ir::Design& design, TilePlace tile);
/// Any channel of the tile, which leads to its table of descriptors; or `ir::none`.
int any_channel_at(const Image& image, TilePlace tile);
/// Whether the channel is the one by which an event trace leaves the array.
bool receives_trace(const ir::Design& design, TilePlace tile, Direction direction, int index);

/// Whether a flow to this target takes packets to a tile's control port, or its answers away.
bool carries_control_packets(const ir::ControlFlow& flow, const ir::SwitchPort& target);

/// `ir::none` if the design gives that number to no lock of the tile.
ir::LockId lock_with_number(const ir::Design& design, TilePlace tile, int number);

/// A core numbers the locks of its south, west and north neighbours first, and then its own.
ir::LockId lock_seen_from_core(const ir::Design& design, const ir::Tile& core, unsigned number);

}  // namespace ironsand
