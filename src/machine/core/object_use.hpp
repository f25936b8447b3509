#pragma once

// Reads a core's bytecode to tell what it does with the objects of its fifos. Aliases need a core
// that only reads them, and replays need one whose control ignores them.

#include <optional>
#include <span>
#include <vector>

#include "compile/bytecode.hpp"
#include "kernels/link.hpp"

namespace ironsand::machine {

/// The registers that can point into a ring's objects, if the core surely holds one at a time,
/// never writes it and never uses it after its release. A user's kernel is taken to write all it is
/// given.
std::optional<std::vector<int>> registers_if_only_read(const Bytecode& code,
                                                       std::span<const LinkedKernel> kernels,
                                                       int ring);

/// Whether nothing that the core does depends on memory other than its runtime parameters: it only
/// copies, and calls built-in kernels that do not block.
bool ignores_data(const ir::Design& design, const Bytecode& code,
                  std::span<const LinkedKernel> kernels);

/// The registers that hold an explicit buffer's address, if the core only reads the buffer and
/// keeps no address inside it. Nothing otherwise.
std::vector<int> buffer_registers_if_only_read(const Bytecode& code,
                                               std::span<const LinkedKernel> kernels,
                                               ir::BufferId buffer);

}  // namespace ironsand::machine
