#pragma once

// Facts about the files that a kernel is built from: their digests, and whose they are.
// The installation's own headers are found relative to this library.

#include <string>
#include <string_view>
#include <vector>

#include "os/files.hpp"

namespace ironsand::user_kernels {

namespace fs = std::filesystem;
using os::read_file;

/// 32 hexadecimal digits. It tells edits apart, and is no defence against forgery.
std::string digest_of(std::string_view bytes);
/// Changes whenever the file does, without reading it. Empty if there is no such file.
std::string stamp_text(const fs::path& path);

/// The installation's `include` folder.
const fs::path& header_directory();
/// Whether the file is one of the compiler's or the C library's.
bool is_system_header(const fs::path& path);
/// Whether the file is Ironsand's or the system's rather than the user's.
bool is_library_header(const fs::path& path);

}  // namespace ironsand::user_kernels
