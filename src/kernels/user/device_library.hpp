#pragma once

// Which functions of the C and C++ libraries a kernel can call on a device.
// Peano's library has <ctype.h>, most of <string.h>, `abs`, `div` and `fabs`, and no heap or files.

#include <string>
#include <string_view>
#include <vector>

#include "kernels/user/library.hpp"

namespace ironsand::user_kernels {

/// Whether it is a function of <math.h> that the device lacks, such as "sinf".
bool is_missing_maths(std::string_view symbol);
/// Whether it is any other function that the device lacks. The host compiler's own helpers are not.
bool is_missing_otherwise(std::string_view symbol);

/// The finding for a line that calls these functions.
Finding missing_calls(SourceLine where, const std::vector<std::string>& symbols);

}  // namespace ironsand::user_kernels
