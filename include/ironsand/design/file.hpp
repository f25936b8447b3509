#pragma once

#include <filesystem>

#include "ironsand/design/program.hpp"

namespace ironsand {

/// Writes a design to a file that any later Ironsand can load. Kernels are kept as they were
/// declared, so one with a source file needs that file when it is loaded.
void save_design(const Design& design, const std::filesystem::path& path, Location where = {});

/// A short name that two designs share only if their files would be the same.
std::string design_digest(const Design& design);

/// Refuses a file that is damaged, that holds a malformed design, or that is larger than 1 GiB.
Design load_design(const std::filesystem::path& path, Location where = {});

}  // namespace ironsand
