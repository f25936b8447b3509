#pragma once

// An object or an xclbin is copied away from the sources of its kernels, and must still run.
// So a source is stored as one text, with the user's own headers in place of their `#include`.

#include <filesystem>
#include <string>
#include <vector>

#include "design/ir.hpp"

namespace ironsand::user_kernels {

struct WholeSource {
  /// It has `#line` directives, so messages and debuggers still name the user's files.
  std::string text;
  /// Those that were given, less the ones that only find headers.
  std::vector<std::string> flags;
  /// The user's files that went into the text.
  std::vector<std::filesystem::path> files = {};
};

/// Takes the file, or else the text. `flags` are as `host_flags` gives them. Ironsand's `aie_api`
/// and tables take the place of AMD's, wherever the flags would find those.
WholeSource whole_source(const std::filesystem::path& file, const std::string& text,
                         const std::vector<std::string>& flags, Location where);

/// Gives every kernel of the user's its whole source, so that the design needs no other file.
void embed_kernel_sources(ir::Design& design);

}  // namespace ironsand::user_kernels
