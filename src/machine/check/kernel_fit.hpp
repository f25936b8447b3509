#pragma once

// Checks that each core's kernels would link together, and fit its stack, data and program memory.
// The sizes are estimates from the host's build, so these warn only when the margin is clear.

#include <vector>

#include "compile/image.hpp"
#include "kernels/linked_kernel.hpp"

namespace ironsand::machine {

/// `kernels` has those of each core, in the order of `Bytecode::kernels`. The result includes the
/// warnings that linking gave.
std::vector<Diagnostic> check_kernel_fit(const Image& image,
                                         const std::vector<std::vector<LinkedKernel>>& kernels);

}  // namespace ironsand::machine
