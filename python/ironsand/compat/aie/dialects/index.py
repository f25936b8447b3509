"""MLIR's `index` operations, on loop variables and other traced integers."""

from __future__ import annotations

from typing import Any

from aie.dialects import arith as _arith
from ironsand import _core, _dtypes

IndexCmpPredicate = _arith.CmpIPredicate
cmp, casts, castu = _arith.cmpi, _arith.extsi, _arith.extui
add, sub, mul = _arith.addi, _arith.subi, _arith.muli
"""The sum, the difference and the product of two traced integers."""
divs, divu, rems, remu = _arith.divsi, _arith.divui, _arith.remsi, _arith.remui
floordivs, ceildivs, ceildivu = _arith.floordivsi, _arith.ceildivsi, _arith.ceildivui
mins, minu, maxs, maxu = _arith.minsi, _arith.minui, _arith.maxsi, _arith.maxui
shl, shrs, shru = _arith.shli, _arith.shrsi, _arith.shrui
and_, or_, xor = _arith.andi, _arith.ori, _arith.xori
"""The bitwise and, or and exclusive or of two traced integers."""


def constant(value: Any) -> _core.Value:
    """Returns a number as a traced value of the type that loop variables have."""
    return _core.cast(value, _dtypes.index)
