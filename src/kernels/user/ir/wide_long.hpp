#pragma once

// Finds arithmetic that relies on the host's 64-bit `long`, `size_t` or pointers; a core's have 32.
// A `long` that merely counts or indexes means the same on both, and draws no finding.

#include <vector>

#include "kernels/user/ir/module.hpp"

namespace ironsand::user_kernels::llvm_ir {

/// With `adds_checks`, it also adds calls of `ironsand_check_long`, for what only a run can tell.
std::vector<Finding> find_wide_longs(Module& module, const Procedure& procedure, bool adds_checks);

}  // namespace ironsand::user_kernels::llvm_ir
