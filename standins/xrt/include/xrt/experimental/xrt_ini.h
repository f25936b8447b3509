#pragma once

#include <string>

namespace xrt::ini {

/// A setting of `xrt.ini`. Those steer XRT's logs and profilers, which are not here, so it has no
/// effect.
void set(const std::string& key, const std::string& value);
inline void set(const std::string& key, unsigned value) { set(key, std::to_string(value)); }

}  // namespace xrt::ini
