"""What the library's factories share: attaching a contract, and the usual tolerances."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from aie.iron.kernel import ExternalFunction
from aie.utils.verify import Tolerance
from ironsand import _core

from ._contract import KernelContract, Trace

EXACT = Tolerance.exact()
"""The tolerance of kernels whose results must equal the reference's."""
# A core stores zero for a result below the least normal float.
ONE_ROUNDING = Tolerance.bf16_ulps(1, atol=2.0**-126, note="computed in float32, narrowed once")
"""The tolerance of kernels that compute in float32 and round once to bfloat16."""
APPROXIMATE = Tolerance.relative(0.128, 0.05, note="tanh and exp come from tables or are coarse")
"""The tolerance of kernels that take tanh or exp from a table or a coarse formula."""
_NO_MARKS = Trace.none("a built-in kernel calls neither event0() nor event1()")


def declare(
    kernel: _core.Kernel,
    roles: Sequence[type],
    bound: Mapping[int, Any] | None = None,
    **fields: Any,
) -> ExternalFunction:
    """The kernel with its contract. `bound` gives the value of each argument that never varies."""
    function = ExternalFunction._wrap(kernel)
    bindings = tuple((bound or {}).items())
    function.contract = KernelContract(
        roles, parameter_bindings=bindings, trace=_NO_MARKS, **fields
    )
    return function


def row_length(name: str, tile_size: int, cols: int | None) -> int:
    """`cols` is another name for `tile_size`, whose default is 1024."""
    if cols is not None and tile_size not in (1024, cols):
        _core.reject(f"{name}(): tile_size and cols must agree, but are {tile_size} and {cols}")
    return tile_size if cols is None else cols
