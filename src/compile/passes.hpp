#pragma once

#include "design/ir.hpp"
#include "ironsand/core/diagnostic.hpp"

namespace ironsand {

// Each pass is one file, and compile.cpp runs them in this order. Each throws what the device's
// compiler would refuse at that stage.

/// What can be told before anything has a position.
void verify(const ir::Design& design);
/// Gives every tile request a position.
void place(ir::Design& design);
/// Adds the buffers, locks, rings, chains and flows that carry out the fifos and links.
void lower_fifos(ir::Design& design);
/// Numbers the channels that lowering left open, and gives every task its channel.
void assign_channels(ir::Design& design);
/// Cores and DMAs use only memory and locks that they can reach.
void check_reach(const ir::Design& design);
/// Gives every buffer its address on its tile.
void allocate_memory(ir::Design& design);
/// Gives every lock its number on its tile.
void allocate_locks(ir::Design& design);
/// Numbers the descriptors of chains that start at load, and checks that the sequence gives its own
/// back in time. Those get their numbers as the sequence runs.
void number_descriptors(ir::Design& design, std::vector<Diagnostic>& warnings);
/// The switches can carry all flows at once.
void route(const ir::Design& design);

}  // namespace ironsand
