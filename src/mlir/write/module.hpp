#pragma once

// This prints a whole design as one MLIR module. Bundles use it to print several sequences, with
// kernels under names of their own choosing.

#include <string>
#include <vector>

#include "design/module.hpp"
#include "ironsand/export/mlir.hpp"
#include "mlir/write/kernels.hpp"

namespace ironsand::mlir {

using NamedSequence = ir::Sequence;

/// The design, with these sequences in place of its own.
std::string module_text(const ir::Design& design, const MlirOptions& options,
                        const std::vector<LinkName>& kernels,
                        const std::vector<NamedSequence>& sequences);

}  // namespace ironsand::mlir
