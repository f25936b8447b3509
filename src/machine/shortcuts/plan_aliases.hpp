#pragma once

// Decides which buffers of a design may be aliases of their sources, so that a stream need not
// copy into them. memory/alias.hpp has the state that this sets up.

#include "machine/array.hpp"

namespace ironsand::machine {

/// Finds the alias slots of a design, and tells their channels and cores.
void plan_aliases(TileArray& array);

/// Copies each object that is still an alias of a host tensor, which the host may change after a
/// call.
void copy_host_aliases(TileArray& array);
/// The same for every alias, so that each buffer's own memory holds its contents.
void copy_all_aliases(TileArray& array);
/// Does that, and makes no alias again.
void give_up_aliases(TileArray& array);

}  // namespace ironsand::machine
