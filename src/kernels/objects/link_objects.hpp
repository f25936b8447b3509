#pragma once

// MLIR gives a kernel only a symbol and an object file, and a device's linker joins each core's
// objects. This does the same, and gives each kernel the sources of the objects that it needs.

#include <filesystem>
#include <optional>
#include <vector>

#include "design/ir.hpp"
#include "ironsand/core/diagnostic.hpp"

namespace ironsand::user_kernels {

/// Replaces each kernel that a core calls, and that has no source, by one that has. An object is
/// looked for in each folder in turn. Throws `[kernel]` for what a device's linker would refuse.
/// Returns a warning for each built-in kernel that stands in for a missing source.
std::vector<Diagnostic> link_objects(ir::Design& design,
                                     const std::vector<std::filesystem::path>& folders);

/// The same for one kernel. Nothing unless one of the folders has its object, built by the stand-in
/// for Peano or Chess.
std::optional<Kernel> kernel_in_object(const Kernel& kernel, Architecture architecture,
                                       const std::vector<std::filesystem::path>& folders);

}  // namespace ironsand::user_kernels
