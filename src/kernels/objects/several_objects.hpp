#pragma once

// Objects that call each other are built into one library, yet a kernel has one text and one list
// of flags. So their texts are joined under conditions, and each one's flags start with its number.

#include <vector>

#include "ironsand/design/kernel.hpp"
#include "kernels/objects/object_file.hpp"
#include "kernels/user/compiler.hpp"

namespace ironsand::user_kernels {

/// One source is returned as it is.
KernelSource joined_source(const std::vector<ObjectSource>& sources);

/// The unit once for each of its objects, with that object's flags alone.
std::vector<Unit> objects_of(const Unit& unit);

}  // namespace ironsand::user_kernels
