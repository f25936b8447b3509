#pragma once

// The predicted cycles of a core's scalar operations, for traced bodies and for C++ kernels alike.
// Together they give the 12 cycles a pass that were measured for a load, a product and a store.

namespace ironsand::scalar_cycles {

constexpr int load = 4, store = 2, multiply = 2, jump = 3;
/// A core has no scalar unit for floats or for division, so each such operation is a routine.
constexpr int library_call = 40;

}  // namespace ironsand::scalar_cycles
