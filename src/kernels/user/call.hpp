#pragma once

#include <cstdint>
#include <vector>

#include "core/scalar.hpp"
#include "ironsand/design/kernel.hpp"
#include "kernels/user/library.hpp"

namespace ironsand::user_kernels {

/// How the arguments of a declaration reach a C function, whose own types may differ.
class CallPlan {
 public:
  static constexpr std::size_t most_arguments = 48;

  /// Throws `[signature]` if the declaration cannot be a call of that function.
  CallPlan(const Kernel& kernel, const Function& function);

  void call(void* function, const Scalar* arguments) const;

 private:
  struct Argument {
    /// A pointer or an integer that needs no conversion.
    bool is_verbatim;
    DType declared;
    DType taken;
    /// Among the integer registers, the floating-point registers and the stack, in that order.
    std::size_t slot;
  };
  std::vector<Argument> arguments_;
  bool uses_stack_ = false;
};

}  // namespace ironsand::user_kernels
