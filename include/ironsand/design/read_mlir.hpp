#pragma once

/// @file
/// Reads designs from MLIR text, such as mlir-aie's Python API prints.

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "ironsand/design/module.hpp"

namespace ironsand {

/// What the reader needs to know that the MLIR text does not say.
struct MlirReadOptions {
  /// The file name that messages give for the text. A kernel's source is also looked for beside
  /// this file.
  std::string file = "<mlir>";
  /// Declarations that supply sources and flags, since MLIR gives a kernel only a symbol and an
  /// object file. They are matched by symbol.
  std::vector<Kernel> kernels = {};
};

/// Reads a module in the `aie` and `aiex` dialects, in MLIR's custom form and not its generic one.
/// Throws `[unsupported]` for an operation that Ironsand does not know. The text may be up to 64
/// MiB long, with up to 64 levels of loops and branches.
///
///     Executable run(read_mlir_file("aie.mlir").design());
Module read_mlir(std::string_view text, const MlirReadOptions& options = {});
/// Does what `read_mlir` does with the text of a file, and names that file in messages.
Module read_mlir_file(const std::filesystem::path& path, const std::vector<Kernel>& kernels = {},
                      Location where = {});

}  // namespace ironsand
