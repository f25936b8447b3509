#pragma once

// Built-in kernels are those that run with no compiler: the kernel library's and the operators'.
// This header finds the record of one from a design's declaration.

#include <optional>

#include "kernels/linked_kernel.hpp"
#include "kernels/registry.hpp"

namespace ironsand {

/// The built-in kernel of that symbol, shaped by the declaration's `-D` flags and parameters, or
/// nothing if there is none. Throws `[signature]` if there is one and the declaration does not fit.
std::optional<LinkedKernel> find_builtin_kernel(const Kernel& kernel, Architecture architecture);

namespace builtin {

/// Every built-in kernel.
const Registry& registry();

/// The record that the declaration means if it has no source of its own, or null.
const Builtin* find_record(const Kernel& kernel);

/// The record of a kernel that is known to have linked as a built-in one. Its symbol may carry the
/// prefix of the object file that it names.
const Builtin& record_of(const Kernel& kernel);

}  // namespace builtin
}  // namespace ironsand
