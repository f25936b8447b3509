#pragma once

// Linking turns the kernels that a design declares into functions that its cores can call.
// Each is either built in, or built from the user's source with the host's compiler.

#include <memory>
#include <string>
#include <vector>

#include "kernels/linked_kernel.hpp"

namespace ironsand {

/// Finds, builds and loads the kernels. The result has the shape of `request.calls`, and keeps its
/// code loaded. Kernels of one core share statics, and those of different cores never do.
std::vector<std::vector<LinkedKernel>> link_kernels(const LinkRequest& request);

/// Says whether linked kernels are still what their sources would give.
class KernelSources {
 public:
  explicit KernelSources(const std::vector<std::vector<LinkedKernel>>& cores);

  /// False once a source, a header or the compiler has changed. Any thread may ask.
  bool are_current() const;

 private:
  /// One for each library.
  std::vector<std::shared_ptr<const user_kernels::BuiltKernel>> built_;
};

/// Builds one kernel that has a source, and returns the path of its library in the cache.
std::string build_kernel_library(const Kernel& kernel, Architecture architecture);

}  // namespace ironsand
