#pragma once

// A device needs an object file for each kernel that a design calls. This header writes their
// sources into a bundle, and says with which arguments the compiler builds each.

#include <string>
#include <utility>
#include <vector>

#include "bundle/files.hpp"
#include "mlir/write/kernels.hpp"

namespace ironsand::bundle {

/// A word of a command.
struct Word {
  std::string text;
  /// It is a path inside the installation of mlir-aie.
  bool is_installed = false;
};

struct Object {
  std::string name;
  /// What the compiler is given, the source last. Paths start at the bundle's folder.
  std::vector<Word> arguments = {};
  /// The bundle's files that it is made from.
  std::vector<std::string> inputs = {};
  /// From a symbol of the source to one of the MLIR.
  std::vector<std::pair<std::string, std::string>> renames = {};
};

/// Writes the sources of the kernels that are called into `folder`, which is relative to `root`.
std::vector<Object> write_objects(const ir::Design& design,
                                  const std::vector<mlir::LinkName>& names, const fs::path& root,
                                  const fs::path& folder);

}  // namespace ironsand::bundle
