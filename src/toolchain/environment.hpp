#pragma once

// The environment variables under which a project finds the stand-ins for AMD's tools.
// `ironsand env` prints them, and `ironsand shell` runs a command with them.

#include <filesystem>
#include <map>
#include <string>

#include "ironsand/device/device.hpp"

namespace ironsand::toolchain {

/// The new value of each variable. Search paths keep what they have now. `python` is the
/// interpreter that `python3` is to mean, or empty to leave that as it is.
std::map<std::string, std::string> make_environment(const Device& device,
                                                    const std::filesystem::path& python);

}  // namespace ironsand::toolchain
