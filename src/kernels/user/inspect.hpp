#pragma once

// Finds the functions that a kernel's object file defines, with their prototypes and local arrays.
// It reads the symbols and the debug information, so it works with any compiler.

#include "kernels/user/dwarf.hpp"
#include "kernels/user/library.hpp"

namespace ironsand::user_kernels {

/// Fills in `functions`, `strong_symbols` and `uses_ports`.
void describe_functions(const ElfFile& object, const DebugInfo& info, Library& library);

}  // namespace ironsand::user_kernels
