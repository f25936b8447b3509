#pragma once

// Decides where the code of a declared kernel comes from: a source of the user's, or a built-in.
// Nothing is built here.

#include <variant>

#include "kernels/linked_kernel.hpp"
#include "kernels/user/compiler.hpp"

namespace ironsand::user_kernels {

struct SourceFunction {
  Unit unit;
  std::string symbol;
  /// The file was not named, but found by `search_for_source`.
  bool was_searched_for = false;
};

/// A function to build, or a built-in kernel.
using Resolution = std::variant<SourceFunction, LinkedKernel>;

/// A kernel with no source, as a function of the first of `all` that makes its object file.
Kernel with_makers_source(const Kernel& kernel, const std::vector<Kernel>& all);

/// The first source that is named like the kernel's object, or an empty path.
fs::path search_for_source(const Kernel& kernel);

/// Where the code of one kernel of the request comes from. Throws `[kernel]` if from nowhere.
Resolution resolve(const Kernel& declared, const LinkRequest& request);

}  // namespace ironsand::user_kernels
