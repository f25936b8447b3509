#pragma once

// An edge is a tensor that one member of a fusion writes and others read. These functions take its
// way through host memory out of a design, each in the manner of one kind of fusion.

#include <string>
#include <vector>

#include "graph/fusion/transfers.hpp"

namespace ironsand::fusion {

struct EdgeLanes {
  /// Such as "GEMV's C".
  std::string name;
  std::vector<Lane> written;
  /// Those of all its readers.
  std::vector<Lane> read;
};

/// Makes the readers of `from`'s fifo out of those that the host fed through `to`. Both are at
/// shims. `to`'s fifo is left with no ends.
void hand_over(ir::Design& design, ir::FifoId from, ir::EndId to);
/// Takes a shim's end off the fifo that it drained.
void stop_draining(ir::Design& design, ir::EndId drain);
/// The written lane whose objects and order are those of `read`, or null.
const Lane* twin_of(const ir::Design& design, const Lane& read, const EdgeLanes& edge);

/// Each reading lane takes the objects of the writing lane that goes like it.
void stream_edge(ir::Design& design, const EdgeLanes& edge);
/// The same where that is possible. Other lanes are joined or split in memory tiles.
void stage_edge(ir::Design& design, const EdgeLanes& edge);
/// The code of each reading core runs in the writing one, whenever that has finished an object.
void fold_edge(ir::Design& design, const EdgeLanes& edge);

}  // namespace ironsand::fusion
