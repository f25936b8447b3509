"""Matrix products. Each kernel is called as `(a, b, c)` and adds to `c`; `.zero(c)` clears it."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aie.helpers.taplib import TensorAccessPattern
from aie.helpers.util import np_ndarray_type_get_dtype
from aie.iron.device.device import Device, from_name, get_current_device, set_current_device
from aie.iron.kernel import ExternalFunction, Kernel
from aie.utils.compile.jit.markers import In, InOut
from aie.utils.verify import Tolerance
from ironsand import _core

from ._contract import TensorLayout
from ._declare import EXACT, declare
from .core import conv_even

_OF_FLOATS = Tolerance.relative(0.05, 0.5, note="sums of bfloat16 products, which may cancel")


def mm_ref(a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    """Returns `a @ b` in int64 or float32, for two matrices or two stacks of them."""
    wide = np.int64 if a.dtype.kind in "iu" else np.float32
    return np.asarray(a.astype(wide) @ b.astype(wide))


def mv_ref(a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    """Returns the product of a matrix and a vector, or of stacks of them, in int64 or float32."""
    return mm_ref(a, b[..., None])[..., 0]


def mm_acc_dtype(input_dtype: Any) -> type:
    """The type in which a product of such inputs is summed."""
    return np.int32 if np.dtype(input_dtype).kind in "iu" else np.float32


class StreamDimsABC(NamedTuple):
    """The access patterns for the fifos of a matrix product.

    `A` and `B` turn rows into the kernel's blocks, and `C` turns its result back into rows.
    """

    A: Any = None
    B: Any = None
    C: Any = None


def mm_stream_dims(
    dim_m: int,
    dim_k: int,
    dim_n: int,
    mac_dims: Sequence[int],
    *,
    b_col_maj: bool = False,
    c_col_maj: bool = False,
) -> StreamDimsABC:
    """What a vectorized `mm` of these sizes has as `.stream_dims`, for fifos' `to_stream`."""

    def blocks(shape: Sequence[int], block: Sequence[int], by_column: bool) -> Any:
        order = slice(None, None, -1 if by_column else 1)
        return TensorAccessPattern.full(shape[order]).tile(block[order])

    r, s, t = mac_dims
    return StreamDimsABC(
        blocks((dim_m, dim_k), (r, s), False),
        blocks((dim_k, dim_n), (s, t), b_col_maj),
        blocks((dim_m, dim_n), (r, t), c_col_maj).inverse(),
    )


def _in_blocks(
    shape: tuple[int, int], block: tuple[int, int], by_column: bool, stream: Any
) -> TensorLayout:
    """A row-major grid of row-major blocks, or the transpose of the matrix stored that way."""
    grid = (shape[0] // block[0], block[0], shape[1] // block[1], block[1])
    axes = (0, 3, 1, 4, 2) if by_column else (0, 1, 3, 2, 4)

    def pack(matrices: NDArray[Any]) -> NDArray[Any]:
        return matrices.reshape(-1, *grid).transpose(axes)

    def unpack(rows: NDArray[Any]) -> NDArray[Any]:
        stored = rows.reshape(-1, *(grid[axis - 1] for axis in axes[1:]))
        return stored.transpose(np.argsort(axes)).reshape(-1, *shape)

    return TensorLayout(shape, pack, unpack, stream, block)


def _product(
    kernel: _core.Kernel, layouts: tuple[TensorLayout, ...], reference: Any
) -> ExternalFunction:
    is_exact = np.dtype(np_ndarray_type_get_dtype(kernel.parameters[0])).kind in "iu"
    (rows, depth), results = layouts[0].shape, layouts[2].shape
    return declare(
        kernel,
        (In, In, InOut),
        layouts=layouts,
        initializers=((2, lambda product: product.zero),),
        reference=lambda a, b: reference(
            a.reshape(-1, rows, depth), b.reshape(-1, *layouts[1].shape)
        ),
        tolerance=EXACT if is_exact else _OF_FLOATS,
        setup=None if is_exact else conv_even,
        acc_dtype=mm_acc_dtype(np_ndarray_type_get_dtype(kernel.parameters[0])),
        reduction=depth,
        ops_per_call=2 * depth * math.prod(results),
    )


def _with_siblings(function: ExternalFunction, **siblings: _core.Kernel) -> Any:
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
    """Declares a matrix product, called as `(a, b, c)`, which adds `a @ b` to `c`.

    `a` is `dim_m` by `dim_k`, and `b` is `dim_k` by `dim_n`. The result's `zero` is a kernel that
    clears `c`.

    If it is `vectorized`, the matrices are stored as grids of blocks of r x s, s x t and r x t. The
    result's `mac_dims` is (r, s, t), and its `stream_dims` has the patterns with which fifos make
    that layout.
    """
    flags = map(bool, (vectorized, b_col_maj, c_col_maj, emulate_bf16_mmul_with_bfp16))
    multiply, zero, blocks = _core.kernel_mm(dim_m, dim_k, dim_n, input_dtype, output_dtype, *flags)
    r, s, t = blocks if vectorized else (1, 1, 1)
    streams = StreamDimsABC()
    # A declaration may have sizes that the blocks do not divide; the linker refuses those.
    if vectorized and not (dim_m % r or dim_k % s or dim_n % t):
        streams = mm_stream_dims(
            dim_m, dim_k, dim_n, blocks, b_col_maj=b_col_maj, c_col_maj=c_col_maj
        )
    layouts = (
        _in_blocks((dim_m, dim_k), (r, s), False, streams.A),
        _in_blocks((dim_k, dim_n), (s, t), b_col_maj, streams.B),
        _in_blocks((dim_m, dim_n), (r, t), c_col_maj, streams.C),
    )
    function = _with_siblings(_product(multiply, layouts, mm_ref), zero=zero)
    function.mac_dims, function.stream_dims = blocks, streams
    return function


def _mac_dims(
    input_dtype: Any,
    output_dtype: Any,
    *,
    device: Device | None = None,
    arch: str | None = None,
    emulate_bf16_mmul_with_bfp16: bool = False,
    vectorized: bool = True,
) -> tuple[int, int, int]:
    """`mm.mac_dims(...)`: its r, s and t on `arch`, on `device` or on the current device."""
    if arch is not None:
        if arch not in ("aie2", "aie2p"):
            _core.reject(f"mm.mac_dims(): unsupported arch '{arch}'; it takes aie2 or aie2p")
        device = from_name("npu1" if arch == "aie2" else "npu2")
    flags = (True, False, False, bool(emulate_bf16_mmul_with_bfp16))
    with set_current_device(device or get_current_device()):
        blocks = _core.kernel_mm(64, 64, 64, input_dtype, output_dtype, *flags)[2]
    return blocks if vectorized else (1, 1, 1)


vars(mm)["mac_dims"] = _mac_dims


def mv(
    dim_m: int = 32,
    dim_k: int = 32,
    input_dtype: Any = np.int16,
    output_dtype: Any = np.int32,
    vectorized: bool = True,
    use_chess: bool = False,
    *,
    vec_size: int | None = None,
    output_rows: int | None = None,
    a_coded: bool = False,
) -> Any:
    """Declares a product of a matrix and a vector, called as `(a, b, c)`, which adds `a @ b` to
    `c`.

    The result's `zero` is a kernel that clears `c`.

    If it is `vectorized`, `a[r, k]` is stored at `(k // 2 * dim_m + r) * 2 + k % 2`.
    """
    if vec_size is not None or output_rows is not None or a_coded:
        _core.unsupported("mv() with vec_size, output_rows or a_coded, as later releases have it,")
    multiply, zero = _core.kernel_mv(dim_m, dim_k, input_dtype, output_dtype, bool(vectorized))
    block, from_stream = (1, 1), None
    if vectorized and dim_k % 2 == 0:
        block, sizes = (dim_m, 2), [dim_m, dim_k // 2, 2]
        from_stream = TensorAccessPattern((dim_m, dim_k), 0, sizes, [2, 2 * dim_m, 1])
    matrix = _in_blocks((dim_m, dim_k), block, False, from_stream)
    layouts = (matrix, TensorLayout((dim_k,)), TensorLayout((dim_m,)))
    return _with_siblings(_product(multiply, layouts, mv_ref), zero=zero)


def cascade_mm(
    dim_m: int = 64,
    dim_k: int = 64,
    dim_n: int = 64,
    input_dtype: Any = np.int16,
    output_dtype: Any = np.int16,
    use_chess: bool = False,
) -> Any:
    """Declares a matrix product whose sums pass from core to core along the cascade.

    The result's `put_only`, `put_get` and `get_only` are the kernels of the first, the middle and
    the last cores. Each is called as `(a, b, c)`.
    """
    first, middle, last, zero = _core.kernel_cascade_mm(
        dim_m, dim_k, dim_n, input_dtype, output_dtype
    )
    product = declare(last, (In, In, InOut), unsupported="it reads sums from the cascade")
    function = _with_siblings(product, put_only=first, put_get=middle, zero=zero)
    function.get_only, function.mac_dims = function, (1, 1, 1)
    function.stream_dims = StreamDimsABC()
    return function


vars(cascade_mm)["mac_dims"] = functools.partial(_mac_dims, vectorized=False)
