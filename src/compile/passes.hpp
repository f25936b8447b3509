#pragma once

// The passes that turn a design into what the tiles run; each is one file, and compile.cpp runs
// them in this order. A pass throws what cannot run at all, and adds to `warnings` what can run
// here although the device's compiler would refuse it or make something else of it.

#include <vector>

#include "design/ir.hpp"
#include "ironsand/core/diagnostic.hpp"

namespace ironsand {

/// Follows the switches that were set by hand, and adds the flows that they make.
void lower_switches(ir::Design& design, std::vector<Diagnostic>& warnings);
/// Turns scratchpad parameters into buffers, locks and arithmetic on the scratchpad's words.
void lower_scratchpad(ir::Design& design);
/// What can be told before anything has a position.
void verify(const ir::Design& design);
/// Warns of each fifo that joins two links, which only the newer compilers take.
void check_chained_links(const ir::Design& design, std::vector<Diagnostic>& warnings);
/// Gives every tile request a position.
void place(ir::Design& design);
/// Adds the buffers, locks, rings, chains and flows that carry out the fifos and links.
void lower_fifos(ir::Design& design);
/// Numbers the channels that lowering left open, and gives every task its channel.
void assign_channels(ir::Design& design);
/// Cores and DMAs use only memory and locks that they can reach.
void check_reach(const ir::Design& design);
/// Gives every buffer its address on its tile.
void allocate_memory(ir::Design& design, std::vector<Diagnostic>& warnings);
/// Gives every lock its number on its tile.
void allocate_locks(ir::Design& design, std::vector<Diagnostic>& warnings);
/// Shortens each ring of descriptors that only repeats its beginning.
void fold_rings(ir::Design& design, std::vector<Diagnostic>& warnings);
/// Numbers the descriptors of chains that start at load, and checks that the sequence gives its own
/// back in time. Those get their numbers as the sequence runs.
void number_descriptors(ir::Design& design, std::vector<Diagnostic>& warnings);
/// The switches can carry all flows at once.
void route(const ir::Design& design, std::vector<Diagnostic>& warnings);
/// An event trace has a shim channel to leave through.
void check_trace_channel(const ir::Design& design, std::vector<Diagnostic>& warnings);
/// The device's compiler can write each transfer into descriptors.
void check_transfers(const ir::Design& design, std::vector<Diagnostic>& warnings);

/// The same check during a call, for a task whose sizes or strides the sequence has just computed.
std::vector<Diagnostic> check_computed_transfer(const ir::Design& design,
                                                const ir::ConfigureTask& task,
                                                const Scalar* registers);

}  // namespace ironsand
