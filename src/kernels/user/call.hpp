#pragma once

// Checks a kernel's declared types against its function's prototype.
// Where they differ and a device would still run it, the arguments are converted as there.

#include <array>
#include <cstdint>
#include <vector>

#include "core/scalar.hpp"
#include "ironsand/design/kernel.hpp"
#include "kernels/user/library.hpp"

namespace ironsand::user_kernels {

/// The prototype that the declaration implies.
std::vector<Parameter> declared_parameters(const Kernel& kernel);

/// How the arguments of a declaration reach a C function, whose own types may differ.
class CallPlan {
 public:
  static constexpr std::size_t most_arguments = 48;
  using Words = std::array<Scalar, most_arguments>;

  /// Throws `[signature]` if the declaration cannot be a call of that function.
  CallPlan(const Kernel& kernel, const Function& function);

  const std::vector<Diagnostic>& warnings() const { return warnings_; }
  /// What the function's entry point takes. It is `arguments` itself, or is made in `room`.
  const Scalar* words_for(const Scalar* arguments, Words& room) const;

 private:
  struct Conversion {
    std::size_t position;
    DType declared, taken;
  };
  std::size_t count_ = 0;
  std::vector<Conversion> conversions_;
  std::vector<Diagnostic> warnings_;
};

}  // namespace ironsand::user_kernels
