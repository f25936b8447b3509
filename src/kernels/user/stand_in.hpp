#pragma once

// A kernel whose source is not found may be replaced by the built-in kernel of its name.
// That is right for upstream's own kernels, and this looks for signs that it is wrong.

#include <optional>

#include "ironsand/core/diagnostic.hpp"
#include "ironsand/design/kernel.hpp"

namespace ironsand::user_kernels {

/// A warning, if a file of the user's own may have been meant.
std::optional<Diagnostic> doubt_stand_in(const Kernel& kernel);

}  // namespace ironsand::user_kernels
