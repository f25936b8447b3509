#pragma once

// A kernel in the form in which a core calls it, whether it is built in or the user's.
// With the request that yields it, this is all that the Machine knows of a kernel.

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "core/scalar.hpp"
#include "ironsand/core/core_context.hpp"
#include "ironsand/core/diagnostic.hpp"
#include "ironsand/design/kernel.hpp"
#include "ironsand/device/device.hpp"

namespace ironsand {

namespace user_kernels {
struct BuiltKernel;
}

/// `arguments` has one entry for each declared parameter: a pointer for an array, else a number
/// already converted to the declared type.
using KernelFunction = std::function<void(CoreContext& core, const Scalar* arguments)>;

/// What a kernel does with one parameter.
enum class Access { none, read, write, update };

/// A kernel as one core calls it.
struct LinkedKernel {
  /// Throws `[crash]` or `[no-progress]` if a user's code faults or does not return.
  KernelFunction call;
  /// For each parameter. Empty for a user's kernel, which tells `CoreContext::observer` instead.
  std::vector<Access> access = {};
  /// It uses `CoreContext::ports`, so it needs a stack of its own.
  bool may_block = false;
  bool is_builtin = false;
  /// What the build learned of a user's kernel. Null for a built-in one.
  std::shared_ptr<const user_kernels::BuiltKernel> built = {};
  /// What is wrong with the kernel on any core. Whoever loads it reports these.
  std::vector<Diagnostic> warnings = {};
};

struct LinkRequest {
  Architecture architecture;
  /// Every kernel of the design, called or not: one may make the object file of another.
  std::vector<Kernel> kernels;
  /// For each core, the positions in `kernels` of those that it calls.
  std::vector<std::vector<int>> calls;
  /// Builds users' kernels so that they report to `CoreContext::observer`.
  bool sanitize = false;
  /// How long one call of a user's kernel may take. 0 is no limit.
  double patience_seconds = 0;
  /// What the kernels belong to. While a report is captured, their profiles are kept under it.
  std::weak_ptr<const void> owner = {};
};

}  // namespace ironsand
