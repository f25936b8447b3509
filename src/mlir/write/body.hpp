#pragma once

// These functions print the regions of a module: cores, sequences and the DMAs of a tile. Each is
// given the names that the module has declared.

#include <vector>

#include "mlir/write/declarations.hpp"

namespace ironsand::mlir {

Region core_region(Declarations& declared, const ir::Core& core);
/// Its arguments are the sequence's parameters.
Region sequence_region(Declarations& declared, const ir::Body& sequence);
/// The chains that start at load on one tile.
Region dma_region(Declarations& declared, const std::vector<const ir::Dma*>& dmas);

}  // namespace ironsand::mlir
