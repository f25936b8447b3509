"""MLIR's `arith` operations on traced values. A cast takes its result type first."""

from __future__ import annotations

import operator
from collections.abc import Callable
from enum import IntEnum
from typing import Any

import numpy as np

from ironsand import _core, _dtypes
from ironsand._core import Value
from ironsand._core import select as select

_Binary = Callable[[Any, Any], Any]


class CmpIPredicate(IntEnum):
    """The comparisons that `cmpi` makes.

    `eq` and `ne` test for equality. `slt`, `sle`, `sgt` and `sge` are <, <=, > and >= of signed
    integers, and `ult`, `ule`, `ugt` and `uge` are those of unsigned ones.
    """

    eq, ne, slt, sle, sgt, sge, ult, ule, ugt, uge = range(10)


class CmpFPredicate(IntEnum):
    """The comparisons that `cmpf` makes.

    `OEQ`, `OGT`, `OGE`, `OLT`, `OLE` and `ONE` are ==, >, >=, <, <= and != of floats.
    """

    OEQ, OGT, OGE, OLT, OLE, ONE = range(1, 7)


def _read_as(sign: str, value: Any) -> Any:
    """The same bits as a signed ("i") or unsigned ("u") integer."""
    if not isinstance(value, Value) or value.dtype is np.bool_:
        return value
    size = 8 if value.dtype is _dtypes.index else np.dtype(value.dtype).itemsize
    return _core.cast(value, np.dtype(f"{sign}{size}"))


def _with_sign(sign: str, operation: _Binary, result: str) -> _Binary:
    def apply(lhs: Any, rhs: Any) -> Any:
        dtype = (lhs if isinstance(lhs, Value) else rhs).dtype
        return _core.cast(operation(_read_as(sign, lhs), _read_as(sign, rhs)), dtype)

    reading = "signed" if sign == "i" else "unsigned"
    apply.__doc__ = f"Reads two integers as {reading} numbers, and returns {result}."
    return apply


def constant(result: Any, value: Any) -> Value:
    """Returns `value`, a number or a traced value, as a traced value of the type `result`."""
    return _core.cast(value, result)


def _signed_cast(result: Any, value: Value) -> Value:
    """Converts an integer to the type `result`, reading its bits as a signed number."""
    return _core.cast(_read_as("i", value), result)


def _unsigned_cast(result: Any, value: Value) -> Value:
    """Converts an integer to the type `result`, reading its bits as an unsigned number."""
    return _core.cast(_read_as("u", value), result)


def maximumf(lhs: Any, rhs: Any) -> Value:
    """Returns the greater of two traced numbers."""
    return _core.extremum(lhs, rhs, True)


def minimumf(lhs: Any, rhs: Any) -> Value:
    """Returns the lesser of two traced numbers."""
    return _core.extremum(lhs, rhs, False)


def cmpi(predicate: CmpIPredicate | str, lhs: Any, rhs: Any) -> Any:
    """Compares two integers, and returns a traced bool. `predicate` may be a name such as "slt"."""
    name = predicate if isinstance(predicate, str) else predicate.name
    sign = "u" if name.startswith("u") else "i"
    return getattr(operator, name[-2:])(_read_as(sign, lhs), _read_as(sign, rhs))


def cmpf(predicate: CmpFPredicate | str, lhs: Any, rhs: Any) -> Any:
    """Compares two floats, and returns a traced bool. `predicate` may be a name such as "olt"."""
    name = (predicate if isinstance(predicate, str) else predicate.name).lower()
    if name.startswith("u"):
        _core.unsupported(f"the unordered comparison '{name}'")
    return getattr(operator, name[-2:])(lhs, rhs)


def bitcast(result: Any, value: Value) -> Value:
    """Returns the same bits as a value of the type `result`, which has the same size."""
    return _core.bitcast(value, result)


def _divide_up(lhs: Any, rhs: Any) -> Any:
    return lhs // rhs + _core.cast(lhs % rhs != 0, (lhs if isinstance(lhs, Value) else rhs).dtype)


trunci = extf = truncf = fptosi = fptoui = index_cast = constant
ConstantOp = IndexCastOp = constant
extsi = sitofp = _signed_cast
extui = uitofp = index_castui = _unsigned_cast
addi = addf = operator.add
negf = operator.neg
subi = subf = operator.sub
muli = mulf = operator.mul
divf, remf, andi, ori, xori = (
    operator.truediv,
    operator.mod,
    operator.and_,
    operator.or_,
    operator.xor,
)
shli, floordivsi = operator.lshift, operator.floordiv
divsi, divui = (
    _with_sign(sign, operator.truediv, "their quotient, rounded towards zero") for sign in "iu"
)
ceildivsi, ceildivui = (_with_sign(sign, _divide_up, "their quotient, rounded up") for sign in "iu")
remsi, remui = (_with_sign(sign, operator.mod, "the remainder of their division") for sign in "iu")
shrsi, shrui = (
    _with_sign(sign, operator.rshift, "the first shifted right by the second") for sign in "iu"
)
maxsi, maxui = (_with_sign(sign, maximumf, "the greater") for sign in "iu")
minsi, minui = (_with_sign(sign, minimumf, "the lesser") for sign in "iu")

# A program that makes an operation by its class then asks for the result, which it already has.
_ITSELF = "The value itself, which is what an operation's class gives here."
Value.result = property(lambda self: self, doc=_ITSELF)  # type: ignore[attr-defined]
_OPERATIONS = """AddF AddI AndI Bitcast CeilDivSI CeilDivUI CmpF CmpI DivF DivSI DivUI ExtF ExtSI
    ExtUI FloorDivSI FPToSI FPToUI MaximumF MaxSI MaxUI MinimumF MinSI MinUI MulF MulI NegF OrI RemF
    RemSI RemUI Select ShLI ShRSI ShRUI SIToFP SubF SubI TruncF TruncI UIToFP XOrI"""
globals().update({f"{name}Op": globals()[name.lower()] for name in _OPERATIONS.split()})
IndexCastUIOp = index_castui
