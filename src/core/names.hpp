#pragma once

// Users name things freely, but a symbol, a file name or a word of a Makefile must be plain and
// unique. These functions make such names.

#include <set>
#include <string>
#include <string_view>

namespace ironsand {

/// Whether a shell and make both take the text as one plain word.
bool is_plain(std::string_view text);
/// A short file name like `name`, which is plain.
std::string plain_name(std::string_view name);

/// Takes `stem + suffix`, or else the first of `stem_1 + suffix`, ... that is free.
std::string take_name(std::set<std::string>& taken, const std::string& stem,
                      const std::string& suffix = {});

}  // namespace ironsand
