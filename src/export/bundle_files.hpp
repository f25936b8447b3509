#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>

namespace ironsand::bundle {

namespace fs = std::filesystem;

/// A file of src/export/shipped, by its path there.
std::string_view shipped_text(std::string_view name);

/// Makes the folders above it too.
void write_file(const fs::path& path, std::string_view contents);

/// Whether a shell and make both take the text as one plain word.
bool is_plain(std::string_view text);
/// A short file name like `name`, which is plain.
std::string plain_name(std::string_view name);

/// Takes `stem + suffix`, or else the first of `stem_1 + suffix`, ... that is free.
std::string take_name(std::set<std::string>& taken, const std::string& stem,
                      const std::string& suffix = {});

}  // namespace ironsand::bundle
