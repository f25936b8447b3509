#pragma once

// Where upstream has the source of a built-in kernel.

#include <string>
#include <vector>

#include "ironsand/design/kernel.hpp"
#include "ironsand/device/device.hpp"

namespace ironsand::bundle {

/// Its file, from "aie_kernels" on. Empty for a `zero_` kernel with no source, which each file of
/// products has.
std::string upstream_file(const Kernel& kernel, Architecture architecture);

/// The `-D` flags that the built-in kernel takes from the declared types, and the source cannot.
std::vector<std::string> implied_flags(const Kernel& kernel, Architecture architecture);

/// Whether the file uses the tables of `lut_based_ops.cpp`.
bool needs_tables(const std::string& file);

}  // namespace ironsand::bundle
