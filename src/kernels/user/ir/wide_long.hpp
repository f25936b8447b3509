#pragma once

// Finds arithmetic that relies on the host's 64-bit `long`, `size_t` or pointers; a core's have 32.
// A `long` that merely counts or indexes means the same on both, and draws no finding.

#include <vector>

#include "kernels/user/ir/module.hpp"

namespace ironsand::user_kernels::llvm_ir {

std::vector<Finding> find_wide_longs(const Module& module, const Procedure& procedure);

}  // namespace ironsand::user_kernels::llvm_ir
