#pragma once

// The bytes of a design file, apart from any file. An xclbin and an instruction stream each hold
// some.

#include <filesystem>
#include <string>
#include <string_view>

#include "ironsand/design/program.hpp"

namespace ironsand {

/// Two lines, of which the second has no line break at its end.
std::string design_bytes(const Design& design);
bool is_design_file(std::string_view bytes);
/// Spaces and line breaks may follow. `name` is what messages call the bytes.
Design parse_design(std::string_view bytes, std::string_view name, Location where);

/// Refuses a file that is missing, or larger than 1 GiB.
std::string read_built_file(const std::filesystem::path& path, Location where);
[[noreturn]] void refuse_foreign_file(std::string_view name, Location where);

}  // namespace ironsand
