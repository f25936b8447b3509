#pragma once

// The control overlay is the set of packet flows by which a shim's DMA reaches the control port of
// each tile in its column. The device's compiler adds it on request, with fixed ids.

#include "design/ir.hpp"

namespace ironsand::ir {

/// Adds the flows to each tile that has a fixed position, and to those below it. A shim channel
/// that an explicit circuit uses cannot carry them, which is a `[channels]` error.
void add_control_overlay(Design& design);

}  // namespace ironsand::ir
