#pragma once

// The host's side of the operators that upstream took from FastFlowLM.

#include "ironsand/ops/operator.hpp"

namespace ironsand::flm {

/// A matrix of (K, N) as the flat operand B of `projection`, which is a "flm.ProjectionGEMM". The
/// order depends on the operator's `tile_n` and `ct_k`, and with `bfp16_b` the result is bytes.
Tensor pack_b(const Operator& projection, const Tensor& matrix, Location where = {});

}  // namespace ironsand::flm
