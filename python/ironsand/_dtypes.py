"""The Python class of each element type."""

import numpy as np
from ml_dtypes import bfloat16


class index(np.generic):
    """The type of a traced loop variable."""


class v8bfp16ebs8(np.generic):
    """A block of 8 one-byte mantissas and their shared exponent."""


class v16bfp16ebs16(np.generic):
    """A block of 16 one-byte mantissas and their shared exponent."""


BY_NAME: dict[str, type] = {
    "bool": np.bool_,
    **{f"{u}int{n}": np.dtype(f"{u}int{n}").type for u in ("", "u") for n in (8, 16, 32, 64)},
    **{f"float{n}": np.dtype(f"float{n}").type for n in (16, 32, 64)},
    **{scalar.__name__: scalar for scalar in (bfloat16, index, v8bfp16ebs8, v16bfp16ebs16)},
}
