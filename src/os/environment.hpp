#pragma once

// The one place where the library reads environment variables.
// Nothing is remembered, so a program may change a setting between calls.

#include <string>

namespace ironsand::os {

/// The variable's value, or "" if it is not set.
std::string environment(const char* name);

}  // namespace ironsand::os
