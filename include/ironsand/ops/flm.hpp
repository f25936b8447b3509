#pragma once

/// @file
/// Prepares operands on the host for the operators that IRON took from FastFlowLM.

#include "ironsand/ops/operator.hpp"

namespace ironsand::flm {

/// Rearranges a matrix of shape `(K, N)` into the flat operand B of `projection`, which must be a
/// "flm.ProjectionGEMM". The order depends on that operator's `tile_n` and `ct_k`. If it has
/// `bfp16_b`, the result is bytes of block floating point.
Tensor pack_b(const Operator& projection, const Tensor& matrix, Location where = {});

}  // namespace ironsand::flm
