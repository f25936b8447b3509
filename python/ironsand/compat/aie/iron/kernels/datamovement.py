"""Kernels that convert, unpack and rearrange a tile, and their references for the host."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from ml_dtypes import bfloat16
from numpy.typing import ArrayLike, NDArray

from aie.iron.kernel import ExternalFunction
from aie.utils.compile.jit.markers import In, Out
from aie.utils.verify import Tolerance
from ironsand import _core

from ._common import dtypes
from ._contract import Param
from ._declare import EXACT, ONE_ROUNDING, declare, row_length
from .core import conv_even


def axpy(tile_size: int = 1024, vectorized: bool = True) -> ExternalFunction:
    """Declares `a * x + y` of bfloat16, called as `(x, y, a, out, n)`."""
    return declare(
        _core.kernel_axpy(tile_size, bool(vectorized)),
        (In, In, Param, Out, Param),
        {4: tile_size},
        reference=axpy_ref,
        tolerance=ONE_ROUNDING,
        setup=conv_even,
        acc_dtype=np.float32,
        reduction=1,
        ops_per_call=2 * tile_size,
    )


def axpy_ref(x: NDArray[Any], y: NDArray[Any], a: float) -> NDArray[Any]:
    """Returns `a * x + y` in float32, after rounding `a` to bfloat16."""
    return np.asarray(x.astype(np.float32) * float(bfloat16(a)) + y.astype(np.float32))


def convert_copy(tile_size: int = 1024) -> ExternalFunction:
    """Declares a copy from float32 to the nearest bfloat16, called as `(in, out, n)`."""
    kernel = _core.kernel_convert_copy(tile_size)
    return declare(
        kernel, (In, Out, Param), {2: tile_size}, reference=convert_copy_ref, tolerance=EXACT
    )


def convert_copy_ref(x: NDArray[Any]) -> NDArray[Any]:
    """Returns each element rounded to the nearest bfloat16."""
    return x.astype(bfloat16)


def affine_cast(rows: int = 96, cols: int = 32) -> ExternalFunction:
    """Declares `x * gamma + beta`, from float32 to bfloat16.

    It is called as `(in, gamma_beta, out, rows, cols)`, where `gamma_beta` has a gamma for each
    column and then a beta for each.
    """
    return declare(
        _core.kernel_affine_cast(rows, cols),
        (In, Param, Out, Param, Param),
        {3: rows, 4: cols},
        reference=affine_cast_ref,
        tolerance=ONE_ROUNDING,
        acc_dtype=np.float32,
        reduction=1,
        ops_per_call=2 * rows * cols,
    )


def affine_cast_ref(x: ArrayLike, gamma_beta: ArrayLike) -> NDArray[Any]:
    """Returns `x * gamma + beta` as bfloat16. `gamma_beta` has the gammas and then the betas."""
    gamma, beta = np.asarray(gamma_beta, np.float32).reshape(2, -1)
    rows = np.asarray(x, np.float32).reshape(-1, len(gamma))
    return np.reshape(rows * gamma + beta, np.shape(x)).astype(bfloat16)


def limbs_f32(tile_size: int = 320) -> ExternalFunction:
    """Declares a kernel that writes each float32 as three bfloat16 parts.

    It is called as `(in, out, n)`, and `out` has the six runs of `n` elements that `limbs_f32_ref`
    describes.
    """
    return declare(
        _core.kernel_limbs_f32(tile_size),
        (In, Out, Param),
        {2: tile_size},
        reference=limbs_f32_ref,
        tolerance=EXACT,
        ops_per_call=tile_size,
    )


def limbs_f32_split(x: ArrayLike) -> tuple[NDArray[Any], ...]:
    """The high, middle and low parts, each the nearest bfloat16 to what the others leave."""
    limbs: list[NDArray[Any]] = []
    for _ in range(3):
        taken = sum(limb.astype(np.float64) for limb in limbs)
        limbs.append((np.asarray(x, np.float32).astype(np.float64) - taken).astype(bfloat16))
    return tuple(limbs)


def limbs_f32_ref(x: ArrayLike) -> NDArray[Any]:
    """Returns the parts of `limbs_f32_split` in six runs: high, middle, high, low, middle, high."""
    high, middle, low = limbs_f32_split(x)
    return np.concatenate([high, middle, high, low, middle, high], -1)


def expand(tile_size: int = 1024, group_size: int = 32) -> ExternalFunction:
    """Declares a kernel that unpacks unsigned 4-bit values and scales them, called as `(in, out)`.

    After the values, the input has a bfloat16 scale for each `group_size` of them.
    """
    sizes: dict[str, Any] = {"tile_size": tile_size, "group_size": group_size}
    return declare(
        _core.kernel_expand(tile_size, group_size),
        (In, Out),
        reference=partial(expand_ref, **sizes),
        sample=partial(expand_sample, **sizes),
        tolerance=ONE_ROUNDING,
        setup=conv_even,
        ops_per_call=tile_size,
    )


def split_nibbles(packed: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Each byte of each row as its low half and then its high half."""
    high, low = np.divmod(packed, 16)
    return np.stack([low, high], -1).reshape(len(packed), -1)


def expand_ref(payload: ArrayLike, *, tile_size: int, group_size: int) -> NDArray[Any]:
    """Returns the 4-bit values of each tile, each multiplied by the scale of its group."""
    tiles = np.asarray(payload, np.uint8).reshape(-1, np.shape(payload)[-1])
    packed, scales = np.hsplit(tiles, [tile_size // 2])
    groups = split_nibbles(packed).reshape(len(tiles), -1, group_size)
    factors = scales.copy().view(bfloat16).astype(np.float32)
    return np.reshape(groups * factors[..., None], (len(tiles), tile_size))


def expand_sample(
    rng: np.random.Generator, calls: int, *, tile_size: int, group_size: int
) -> list[NDArray[Any]]:
    """Draws `calls` random tiles of packed values and scales, as inputs for `expand`."""
    scales = rng.uniform(0.125, 1, (calls, tile_size // group_size)).astype(bfloat16)
    packed = rng.integers(256, size=(calls, tile_size // 2), dtype=np.uint8)
    return [np.hstack([packed, scales.view(np.uint8)])]


@dtypes({"dtype": each} for each in (bfloat16, np.uint8, np.uint16, np.uint32))
def transpose(
    dim_m: int = 32, dim_n: int = 32, subtile: int = 4, dtype: Any = bfloat16
) -> ExternalFunction:
    """Declares a kernel that transposes each `subtile` square of a tile where it lies.

    The tile has `dim_n` rows and `dim_m` columns, and the call is `(in, out)`.
    """
    return declare(
        _core.kernel_transpose(dim_m, dim_n, subtile, dtype),
        (In, Out),
        reference=partial(transpose_ref, dim_m=dim_m, dim_n=dim_n, subtile=subtile),
        tolerance=EXACT,
        ops_per_call=0,
    )


def transpose_ref(x: ArrayLike, *, dim_m: int, dim_n: int, subtile: int) -> NDArray[Any]:
    """Returns `x` with each square of `subtile` by `subtile` elements transposed where it lies."""
    squares = np.reshape(x, (-1, dim_n // subtile, subtile, dim_m // subtile, subtile))
    return squares.swapaxes(2, 4).reshape(np.shape(x))


def rope(
    tile_size: int = 1024, two_halves: bool = False, *, cols: int | None = None
) -> ExternalFunction:
    """Declares the rotary position embedding of bfloat16, called as `(in, angles, out, n)`.

    `angles` has a cosine and then a sine for each pair of elements. A pair is two neighbours or,
    with `two_halves`, one element of each half.
    """
    size = row_length("rope", tile_size, cols)
    return declare(
        _core.kernel_rope(size, bool(two_halves)),
        (In, In, Out, Param),
        {3: size},
        reference=partial(rope_ref, two_halves=two_halves),
        tolerance=Tolerance.relative(0.128),
        setup=conv_even,
        acc_dtype=np.float32,
        reduction=2,
        ops_per_call=3 * size,
    )


def rope_ref(x: NDArray[Any], lut: NDArray[Any], *, two_halves: bool = False) -> NDArray[Any]:
    """Returns `x` with each pair of elements turned by a cosine and a sine from `lut`.

    A pair is two neighbours or, with `two_halves`, a column of each half of the last axis.
    """
    turns = np.ascontiguousarray(lut, np.float64).view(np.complex128)
    wide = np.ascontiguousarray(x, np.float64)
    if not two_halves:
        return np.asarray(wide.view(np.complex128) * turns).view(np.float64).astype(x.dtype)
    first, second = np.split(wide, 2, -1)
    turned = (first + 1j * second) * turns
    return np.asarray(np.concatenate([turned.real, turned.imag], -1)).astype(x.dtype)


def merge_rows(
    block: int = 64, *, audio_token: int, image_token: int, audio_at: int, vision_at: int
) -> ExternalFunction:
    """Declares a kernel that finds the row of embeddings for each token of a mixed prompt.

    An ordinary token gets its own position. Each `audio_token` or `image_token` gets the next row
    from `audio_at` or `vision_at` on.

    It is called as `(ids, rows, block_number)`. One core must take the blocks in order, from 0.
    """
    audio = _core.Placeholder(audio_token, audio_at)
    image = _core.Placeholder(image_token, vision_at)
    tokens: dict[str, Any] = {"audio_token": audio_token, "image_token": image_token}
    return declare(
        _core.kernel_merge_rows(block, audio, image),
        (In, Out, Param),
        {2: 0},
        call_index=2,
        reference=partial(merge_rows_ref, **tokens, audio_at=audio_at, vision_at=vision_at),
        sample=partial(merge_rows_sample, block=block, **tokens),
        tolerance=EXACT,
        ops_per_call=0,
    )


def merge_rows_ref(
    ids: ArrayLike, *, audio_token: int, image_token: int, audio_at: int, vision_at: int
) -> NDArray[np.int32]:
    """Returns the row that `merge_rows` finds for each id. `ids` holds a whole sequence."""
    kinds = [np.ravel(ids) == audio_token, np.ravel(ids) == image_token]
    runs = [audio_at - 1 + kinds[0].cumsum(), vision_at - 1 + kinds[1].cumsum()]
    rows = np.select(kinds, runs, np.arange(np.size(ids)))
    return np.asarray(rows, np.int32).reshape(np.shape(ids))


def merge_rows_sample(
    rng: np.random.Generator, calls: int, *, block: int, audio_token: int, image_token: int
) -> list[NDArray[Any]]:
    """Draws random blocks of ids near the two placeholders, as inputs for `merge_rows`."""
    near = np.add.outer([audio_token, image_token], [-1, 0, 1]).ravel()
    return [rng.choice(near, (calls, block)).astype(np.int32)]


def row_addresses(
    rows: int = 8,
    table_rows: int = 1024,
    row_bytes: int = 4096,
    *,
    low_bits: int = 29,
    aperture: int = 0x80000000,
) -> ExternalFunction:
    """Declares a kernel that turns row ids into the two address words of a shim's descriptor.

    It is called as `(ids, out, lo, hi)`, for a table that starts at
    `(hi << low_bits) + lo + aperture`.
    """
    table = {"table_rows": table_rows, "row_bytes": row_bytes}
    return declare(
        _core.kernel_row_addresses(rows, _core.RowTable(table_rows, row_bytes, low_bits, aperture)),
        (In, Out, Param, Param),
        reference=partial(row_addresses_ref, **table, low_bits=low_bits, aperture=aperture),
        sample=partial(row_addresses_sample, rows=rows, table_rows=table_rows),
        tolerance=EXACT,
        ops_per_call=0,
    )


def row_addresses_ref(
    ids: ArrayLike,
    lo: int,
    hi: int,
    *,
    table_rows: int,
    row_bytes: int,
    low_bits: int,
    aperture: int,
) -> NDArray[np.uint32]:
    """Returns the two address words of each id's row.

    A negative id counts from the end, and one outside the table takes the nearest row.
    """
    table = int(hi) % 2**32 * 2**low_bits + int(lo) % 2**32 + aperture
    rows = np.asarray(ids, np.int64).clip(-table_rows, table_rows - 1) % table_rows
    addresses = (table + rows * row_bytes) % 2**48 // 4 * 4
    return np.ascontiguousarray(addresses, "<u8").view("<u4")


def row_addresses_sample(
    rng: np.random.Generator, calls: int, *, rows: int, table_rows: int
) -> list[NDArray[Any]]:
    """Draws random ids, some of them outside the table, as inputs for `row_addresses`."""
    reach = min(2 * table_rows, 2**31 - 1)
    return [rng.integers(-reach, reach, (calls, rows), np.int32, endpoint=True)]
