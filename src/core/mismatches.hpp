#pragma once

// `compare` counts the elements that miss a tolerance. This lists them, by the same rules, for
// tools that go on to ask what they have in common.

#include <cstdint>
#include <vector>

#include "ironsand/core/tolerance.hpp"

namespace ironsand {

/// Flat indices, in order. The tensors have one shape, and the tolerance has no `bound`.
std::vector<std::int64_t> find_mismatches(const Tensor& actual, const Tensor& expected,
                                          const Tolerance& tolerance, Location where);

}  // namespace ironsand
