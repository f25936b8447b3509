#pragma once

#include <set>
#include <utility>
#include <vector>

#include "design/ir.hpp"
#include "mlir/write/text.hpp"

namespace ironsand::mlir {

/// The design being printed, and the names of what it declares.
struct Declarations {
  const ir::Design& design;
  Printer printer = {};
  std::vector<Name> tiles = {}, buffers = {}, locks = {};
  std::vector<std::string> kernels = {};
  /// By kernel symbol and position. Some call passes a view there, whose offset a memref would lose
  /// on its way to C.
  std::set<std::pair<std::string, std::size_t>> pointer_parameters = {};

  /// The types of a kernel's parameters.
  std::string signature_of(ir::KernelId kernel) const;
};

Region core_region(Declarations& declared, const ir::Core& core);
/// Its arguments are the sequence's parameters.
Region sequence_region(Declarations& declared, const ir::Body& sequence);
/// The chains that start at load on one tile.
Region dma_region(Declarations& declared, const std::vector<const ir::Dma*>& dmas);

std::string_view direction_text(Direction direction);
std::string padding_text(const std::vector<Pad>& padding);

}  // namespace ironsand::mlir
