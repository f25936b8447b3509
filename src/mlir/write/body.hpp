#pragma once

// These functions print the regions of a module: cores, sequences and the DMAs of a tile. The small
// ones below them spell what both regions and declarations contain.

#include <vector>

#include "mlir/write/declarations.hpp"

namespace ironsand::mlir {

Region core_region(Declarations& declared, const ir::Core& core);
/// Its arguments are the sequence's parameters.
Region sequence_region(Declarations& declared, const ir::Body& sequence);
/// The chains that start at load on one tile.
Region dma_region(Declarations& declared, const std::vector<const ir::Dma*>& dmas);

std::string_view direction_text(Direction direction);
std::string i32_attribute(std::string_view name, std::int64_t value);
std::string packet_text(const Packet& packet);
std::string padding_text(const std::vector<Pad>& padding);

}  // namespace ironsand::mlir
