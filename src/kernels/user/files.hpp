#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace ironsand::user_kernels {

namespace fs = std::filesystem;

/// Nothing unless `path` is a regular file that can be read.
std::optional<std::string> read_file(const fs::path& path);
/// A reader sees the old contents or the new, whenever the writer dies.
void replace_file(const fs::path& path, std::string_view contents);

/// 32 hexadecimal digits. It tells edits apart, and is no defence against forgery.
std::string digest_of(std::string_view bytes);
/// Changes whenever the file does, without reading it. Empty if there is no such file.
std::string stamp_of(const fs::path& path);

/// The variable's value, or "" if it is not set.
std::string environment(const char* name);

/// The installation's `include` folder.
const fs::path& header_directory();
/// Whether the file is Ironsand's or the system's rather than the user's.
bool is_library_header(const fs::path& path);

}  // namespace ironsand::user_kernels
