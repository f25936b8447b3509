#pragma once

// A bundle is a folder of plain files, some of which ship inside the library. This header reads
// those and writes any.

#include <filesystem>
#include <string_view>

#include "core/names.hpp"

namespace ironsand::bundle {

namespace fs = std::filesystem;

/// A file of src/bundle/shipped, by its path there.
std::string_view shipped_text(std::string_view name);

/// Makes the folders above it too.
void write_file(const fs::path& path, std::string_view contents);

}  // namespace ironsand::bundle
