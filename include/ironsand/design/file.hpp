#pragma once

/// @file
/// Saves a design to a file, and loads it again.

#include <filesystem>

#include "ironsand/design/program.hpp"

namespace ironsand {

/// Writes a design to a file that any later Ironsand can load. Kernels are kept as they were
/// declared, so one with a source file needs that file when it is loaded.
void save_design(const Design& design, const std::filesystem::path& path, Location where = {});

/// Returns a short hash, as text, that two designs share only if their files would be the same.
std::string design_digest(const Design& design);

/// Reads a file that `save_design` wrote. Throws if it is damaged, holds a malformed design, or is
/// larger than 1 GiB. Running the design builds and runs its kernels, so trust the file as you
/// would a program.
Design load_design(const std::filesystem::path& path, Location where = {});

}  // namespace ironsand
