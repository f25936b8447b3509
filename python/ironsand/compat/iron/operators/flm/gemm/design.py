"""The choices of `ProjectionGEMM`'s fields, and the sizes of its tiles."""

import enum

#: The most rows of a core's tile, and the default `k_tile` and `tile_n`.
M_TILE, K_TILE, N_TILE_DEFAULT = 64, 512, 64
#: What `tile_n` may be.
TILE_NS = (16, 32, 64, 128)
#: The sides of the squares that a core multiplies.
R = S = T = 8


class Epilogue(str, enum.Enum):
    """The activation of the product. `GELU` is `x * sigmoid(1.702 x)`."""

    NONE = "none"
    GELU = "gelu"
    SILU = "silu"
    SIGMOID = "sigmoid"


class Rounding(str, enum.Enum):
    """How the result, and factors in block floating point, are rounded."""

    CONV_EVEN = "conv_even"
    FLOOR = "floor"


class Gelu(str, enum.Enum):
    """Whether `Epilogue.GELU` starts from the sums, or rounds them to bfloat16 first."""

    FP32 = "fp32"
    BF16_STEPS = "bf16_steps"
