#pragma once

// These read the operations of a device that hold no code: tiles, buffers, locks, flows, fifos,
// traces and the signatures of functions. Each adds to the design and to the context's symbols.

#include "mlir/read/context.hpp"

namespace ironsand::mlir::reading {

/// Returns false for an operation that is no declaration, or that refers to symbols.
bool read_declaration(Context& context, Statement& op);

void read_fifo(Context& context, Statement& op);
/// `aie.objectfifo.link` and `aie.objectfifo.allocate`, once all fifos are known.
void read_link(Context& context, Statement& op);
void read_delegate(Context& context, Statement& op);

/// `aie.switchbox` or `aie.shim_mux`.
void read_switch(Context& context, Statement& op);

/// Reads the name of a kind of port, such as `DMA` or `"South"`.
std::string read_bundle(Cursor& at);
/// Reads `(%tile)`.
ir::TileId read_owner(const Context& context, Statement& op);

}  // namespace ironsand::mlir::reading
