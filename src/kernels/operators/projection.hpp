#pragma once

// ProjectionGEMM ends each tile with an activation, which its kernel picks by a number. This header
// has those numbers, and the table of the sigmoid that the activations share with Sigmoid.

namespace ironsand::builtin {

enum class Epilogue { none, gelu, silu, sigmoid, gelu_in_steps };

/// The device's sigmoid of a bfloat16 that is not a NaN, rounded to bfloat16.
float table_sigmoid(float x);

}  // namespace ironsand::builtin
