#pragma once

// Linking turns the kernels that a design declares into functions that its cores can call.
// Each is either built in, or built from the user's source with the host's compiler.

#include <string>
#include <vector>

#include "kernels/linked_kernel.hpp"

namespace ironsand {

/// Finds, builds and loads the kernels. The result has the shape of `request.calls`, and keeps its
/// code loaded. Kernels of one core share statics, and those of different cores never do.
std::vector<std::vector<LinkedKernel>> link_kernels(const LinkRequest& request);

/// Builds one kernel that has a source, and returns the path of its library in the cache.
std::string build_kernel_library(const Kernel& kernel, Architecture architecture);

}  // namespace ironsand
