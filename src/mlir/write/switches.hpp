#pragma once

// This prints a switch that a design has set by hand. A shim's multiplexer is printed the same way.

#include "mlir/write/declarations.hpp"

namespace ironsand::mlir {

/// The region of an `aie.switchbox` or an `aie.shim_mux`.
Region switch_region(Printer& printer, const ir::Switch& own);

}  // namespace ironsand::mlir
