#pragma once

/// @file
/// Sets from a program what XRT would read from its `xrt.ini` file.

#include <string>

namespace xrt::ini {

/// Accepts a setting and ignores it. These settings steer XRT's logs and profilers, which Ironsand
/// does not have.
void set(const std::string& key, const std::string& value);
inline void set(const std::string& key, unsigned value) { set(key, std::to_string(value)); }

}  // namespace xrt::ini
