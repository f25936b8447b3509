#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "ironsand/design/module.hpp"

namespace ironsand {

struct MlirReadOptions {
  /// What messages call the text. A kernel's source is also looked for beside this file.
  std::string file = "<mlir>";
  /// MLIR gives a kernel only a symbol and an object file. One of these with that symbol supplies
  /// its source and flags.
  std::vector<Kernel> kernels = {};
};

/// Reads a module in the `aie` and `aiex` dialects, in their custom form. An operation that
/// Ironsand does not know is `[unsupported]`. The text may have 64 MiB, and 64 levels of loops and
/// branches.
///
///     Executable run(read_mlir_file("aie.mlir").design());
Module read_mlir(std::string_view text, const MlirReadOptions& options = {});
Module read_mlir_file(const std::filesystem::path& path, const std::vector<Kernel>& kernels = {},
                      Location where = {});

}  // namespace ironsand
