#pragma once

// Every file that a user asks for, such as a report or a profile, is saved through here.
// A failure midway leaves the earlier file whole.

#include <filesystem>
#include <functional>
#include <ostream>

#include "ironsand/core/location.hpp"

namespace ironsand {

/// Replaces the contents of a file with what `print` writes, or else leaves it as it was.
void write_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& print,
                Location where);

}  // namespace ironsand
