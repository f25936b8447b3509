"""The choices of `ProjectionGEMM`'s fields, and the sizes of its tiles."""

import enum

M_TILE, K_TILE, N_TILE_DEFAULT = 64, 512, 64
"""The most rows of a core's tile, and the default `k_tile` and `tile_n`."""
TILE_NS = (16, 32, 64, 128)
"""The values that `tile_n` may have."""
R = S = T = 8
"""The sides of the squares that a core multiplies."""


class Epilogue(str, enum.Enum):
    """The activation that follows the product: `NONE`, `GELU`, `SILU` or `SIGMOID`.

    Here `GELU` is `x * sigmoid(1.702 * x)`.
    """

    NONE = "none"
    GELU = "gelu"
    SILU = "silu"
    SIGMOID = "sigmoid"


class Rounding(str, enum.Enum):
    """How the result, and factors in block floating point, are rounded.

    `CONV_EVEN` rounds to nearest with ties to even, and `FLOOR` rounds down.
    """

    CONV_EVEN = "conv_even"
    FLOOR = "floor"


class Gelu(str, enum.Enum):
    """What `Epilogue.GELU` starts from.

    `FP32` takes the sums as they are, and `BF16_STEPS` rounds them to bfloat16 first.
    """

    FP32 = "fp32"
    BF16_STEPS = "bf16_steps"
