#pragma once

// Traces the wrong elements of a result, and some right ones, back to their writers. Then it looks
// for what sets the wrong ones apart.

#include "debug/history.hpp"

namespace ironsand::debug {

Explanation explain(const History& history, const Tensor& actual, const Tensor& expected,
                    const Tolerance& tolerance, Location where);

}  // namespace ironsand::debug
