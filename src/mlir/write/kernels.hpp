#pragma once

// In MLIR each kernel is a symbol and an object file, and both must be unique in the module. This
// chooses those names for the kernels of a design.

#include <set>
#include <string>
#include <vector>

#include "design/ir.hpp"

namespace ironsand::mlir {

/// A kernel as the device's linker knows it. Here two declarations may share a symbol or an object
/// file and mean different things; there they may not, so the later gets a number.
struct LinkName {
  std::string symbol;
  std::string object;
  /// The function's name in its source.
  std::string defined_as;
  /// Its own, or that of the kernel that makes its object.
  KernelSource source;
};

/// The symbols of all but kernels and sequences.
std::set<std::string> symbols_of(const ir::Design& design);

/// One for each of the design's kernels. Those that are one function have one symbol. With
/// `plain_objects`, each object's name is a plain file name.
std::vector<LinkName> link_names(const ir::Design& design, bool plain_objects = false);

}  // namespace ironsand::mlir
