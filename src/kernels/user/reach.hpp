#pragma once

// The device's linker keeps only what a core's kernels can reach. This follows the same references
// through the host's object file, to find each kernel's static data and its calls into libraries.

#include <string>
#include <vector>

#include "kernels/user/dwarf.hpp"
#include "kernels/user/library.hpp"

namespace ironsand::user_kernels {

/// A call of a maths function in the user's own code, which the optimiser may or may not remove.
struct MathsCall {
  std::string symbol;
  SourceLine where;
};

/// Where call N is still made, the object has a label that starts with this, N and ".0.".
constexpr std::string_view maths_label = "ironsand.maths.";

/// Fills in each function's `statics`, and adds findings for the calls that a device lacks.
/// `linked` is the library that was made of the object. `maths` is null if there are no labels.
void follow_references(const ElfFile& object, const DebugInfo& info, const fs::path& linked,
                       const std::vector<MathsCall>* maths, Library& library);

}  // namespace ironsand::user_kernels
