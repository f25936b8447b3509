"""Matrix products. Each kernel is called as `(a, b, c)` and adds to `c`; `.zero(c)` clears it."""

from __future__ import annotations

from typing import Any

import numpy as np

from aie.iron.kernel import ExternalFunction, Kernel
from ironsand import _core


def _with_siblings(kernel: _core.Kernel, **siblings: _core.Kernel) -> Any:
    function = ExternalFunction._wrap(kernel)
    for name, sibling in siblings.items():
        setattr(function, name, Kernel._wrap(sibling))
    return function


def mm(
    dim_m: int = 64,
    dim_k: int = 64,
    dim_n: int = 64,
    input_dtype: Any = np.int16,
    output_dtype: Any = np.int16,
    vectorized: bool = True,
    b_col_maj: bool = False,
    c_col_maj: bool = False,
    use_chess: bool = False,
    emulate_bf16_mmul_with_bfp16: bool = False,
) -> Any:
    """If vectorized, matrices are grids of blocks: r x s, s x t and r x t, for `.mac_dims`."""
    flags = map(bool, (vectorized, b_col_maj, c_col_maj, emulate_bf16_mmul_with_bfp16))
    multiply, zero, blocks = _core.kernel_mm(dim_m, dim_k, dim_n, input_dtype, output_dtype, *flags)
    function = _with_siblings(multiply, zero=zero)
    function.mac_dims = blocks
    return function


def mv(
    dim_m: int = 32,
    dim_k: int = 32,
    input_dtype: Any = np.int16,
    output_dtype: Any = np.int32,
    vectorized: bool = True,
    use_chess: bool = False,
) -> Any:
    """If vectorized, `a[r, k]` is at `(k // 2 * dim_m + r) * 2 + k % 2`."""
    multiply, zero = _core.kernel_mv(dim_m, dim_k, input_dtype, output_dtype, bool(vectorized))
    return _with_siblings(multiply, zero=zero)


def cascade_mm(
    dim_m: int = 64,
    dim_k: int = 64,
    dim_n: int = 64,
    input_dtype: Any = np.int16,
    output_dtype: Any = np.int16,
    use_chess: bool = False,
) -> Any:
    """`.put_only`, `.put_get` and `.get_only` are for the first, middle and last cores."""
    first, middle, last, zero = _core.kernel_cascade_mm(
        dim_m, dim_k, dim_n, input_dtype, output_dtype
    )
    function = _with_siblings(last, put_only=first, put_get=middle, zero=zero)
    function.get_only, function.mac_dims = function, (1, 1, 1)
    return function
