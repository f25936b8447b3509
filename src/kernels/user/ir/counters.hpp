#pragma once

// Adds counters of scalar work to the user's functions, before they are optimised. No pointer can
// reach them, so the optimiser keeps them in registers and moves most of them out of loops.

#include <vector>

#include "kernels/user/ir/scalar_work.hpp"

namespace ironsand::user_kernels::llvm_ir {

/// Defines `ironsand_take_scalar(counter)`. Counters 0 and 1 are `alone` and `beside`. With
/// `by_line`, there is such a pair for each returned line after those.
std::vector<SourceLine> add_counters(Module& module, ScalarPricer& pricer, bool by_line);

}  // namespace ironsand::user_kernels::llvm_ir
