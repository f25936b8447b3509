#pragma once

// Findings inside a user's kernel start from an address in its code.
// This turns such an address into the line that the user wrote.

#include "ironsand/core/location.hpp"

namespace ironsand {

/// The user's own line at an address that was given to `CoreContext::observer`.
Location locate_kernel_code(const void* code);

}  // namespace ironsand
