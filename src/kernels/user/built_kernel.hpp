#pragma once

// What a linked kernel keeps of its build, if it is the user's.
// The checks of a core's memory read the sizes from here.

#include <functional>
#include <memory>

#include "kernels/user/inputs.hpp"
#include "kernels/user/library.hpp"

namespace ironsand::user_kernels {

struct BuiltKernel {
  std::shared_ptr<const Library> library;
  /// One of the library's.
  const Function& function;
  /// All the kernels of one library share it.
  std::shared_ptr<InputWatch> inputs;
  /// If its source was searched for, this says whether a search would now find another.
  std::function<bool()> is_displaced = {};
};

}  // namespace ironsand::user_kernels
