#pragma once

// `print_` and `assert_` exist only on the virtual NPU. Whatever is made for a device, or predicts
// one, leaves them out together with the work that is done only for them.

#include <unordered_set>

#include "design/body.hpp"

namespace ironsand::ir {

/// The body's prints, what computes nothing but their values, and the loops and branches that hold
/// nothing else.
std::unordered_set<const Op*> ops_for_prints(const Body& body);

}  // namespace ironsand::ir
