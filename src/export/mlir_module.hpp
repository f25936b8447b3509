#pragma once

#include <string>
#include <vector>

#include "export/mlir_kernels.hpp"
#include "ironsand/export/mlir.hpp"

namespace ironsand::mlir {

struct NamedSequence {
  std::string name;
  ir::Body body;
};

/// The design, with these sequences in place of its own.
std::string module_text(const ir::Design& design, const MlirOptions& options,
                        const std::vector<LinkName>& kernels,
                        const std::vector<NamedSequence>& sequences);

}  // namespace ironsand::mlir
