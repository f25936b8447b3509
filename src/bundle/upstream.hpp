#pragma once

// A bundle builds a library kernel from upstream's own file. This header turns the kernel's record
// and its declaration into that file's path and flags.

#include <string>
#include <vector>

#include "ironsand/design/kernel.hpp"
#include "ironsand/device/device.hpp"

namespace ironsand::bundle {

struct UpstreamBuild {
  /// From "aie_kernels" on. It is empty for a kernel that every file of matrix products defines.
  std::string file;
  /// The `-D` flags that the built-in kernel takes from the declared types, and the source cannot.
  std::vector<std::string> flags = {};
  /// The file uses the tables of `lut_based_ops.cpp`.
  bool needs_tables = false;
};

/// For a built-in kernel. Throws `[unsupported]` if nothing says which file has its source.
UpstreamBuild upstream_build(const Kernel& kernel, Architecture architecture);

}  // namespace ironsand::bundle
