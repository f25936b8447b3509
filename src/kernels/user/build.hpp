#pragma once

// Turns users' sources into libraries that the host can load, by way of the cache.
// A build also learns what would go wrong on a device, and keeps that in the `Library`.

#include <memory>
#include <vector>

#include "ironsand/design/kernel.hpp"
#include "kernels/user/compiler.hpp"
#include "kernels/user/library.hpp"

namespace ironsand::user_kernels {

struct BuildJob {
  Unit unit;
  /// A kernel that needs the unit, to be named if it does not build.
  Kernel kernel;
};

/// Takes each unit from the cache or builds it, in parallel. Throws the first failure.
std::vector<std::shared_ptr<const Library>> build_libraries(const std::vector<BuildJob>& jobs);

}  // namespace ironsand::user_kernels
