#pragma once

#include <optional>

#include "kernels/linked_kernel.hpp"

namespace ironsand {

/// The built-in kernel of that symbol, shaped by the declaration's `-D` flags and parameters, or
/// nothing if there is none. Throws `[signature]` if there is one and the declaration does not fit.
std::optional<LinkedKernel> find_builtin_kernel(const Kernel& kernel, Architecture architecture);

}  // namespace ironsand
