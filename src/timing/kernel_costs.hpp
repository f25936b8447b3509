#pragma once

// The timing model needs the cycles of each kernel call. They come from a flag that states them,
// from a built-in kernel's record, or from what a user's kernel counted as it ran.

#include <cstdint>
#include <optional>
#include <vector>

#include "ironsand/design/kernel.hpp"
#include "timing/chip.hpp"

namespace ironsand::timing {

/// The cycles of one call: `fixed`, and `per_counted` for each that the kernel counted itself.
struct KernelCost {
  double fixed = 0;
  double per_counted = 0;
  /// A call that counts nothing did work of which nothing is known.
  bool relies_on_counts = false;
};

/// `numbers` has, for each parameter, its value if that is an integer that never changes. Throws
/// `[signature]` for a stated cost that is no number of cycles.
KernelCost cost_of(const Kernel& kernel, bool is_builtin,
                   const std::vector<std::optional<std::int64_t>>& numbers, const ChipTable& chip);

}  // namespace ironsand::timing
