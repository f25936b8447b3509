#pragma once

// These two functions list the values that any operation uses and the values that it makes. Code
// that only follows values, such as the dump, then needs no case for each kind of operation.

#include <vector>

#include "design/body.hpp"

namespace ironsand::ir {

/// What the operation itself reads, and what its blocks yield to it. What the operations inside
/// those blocks read is left out.
std::vector<ValueId> operands_of(const Op& op);
/// The values that later operations can use. A loop's index and carried values are not among them.
std::vector<ValueId> results_of(const Op& op);

}  // namespace ironsand::ir
