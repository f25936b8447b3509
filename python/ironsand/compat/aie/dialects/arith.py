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
    eq, ne, slt, sle, sgt, sge, ult, ule, ugt, uge = range(10)


class CmpFPredicate(IntEnum):
    OEQ, OGT, OGE, OLT, OLE, ONE = range(1, 7)


def _read_as(sign: str, value: Any) -> Any:
    """The same bits as a signed ("i") or unsigned ("u") integer."""
    if not isinstance(value, Value) or value.dtype is np.bool_:
        return value
    size = 8 if value.dtype is _dtypes.index else np.dtype(value.dtype).itemsize
    return _core.cast(value, np.dtype(f"{sign}{size}"))


def _with_sign(sign: str, operation: _Binary) -> _Binary:
    def apply(lhs: Any, rhs: Any) -> Any:
        dtype = (lhs if isinstance(lhs, Value) else rhs).dtype
        return _core.cast(operation(_read_as(sign, lhs), _read_as(sign, rhs)), dtype)

    return apply


def constant(result: Any, value: Any) -> Value:
    return _core.cast(value, result)


def _signed_cast(result: Any, value: Value) -> Value:
    return _core.cast(_read_as("i", value), result)


def _unsigned_cast(result: Any, value: Value) -> Value:
    return _core.cast(_read_as("u", value), result)


def maximumf(lhs: Any, rhs: Any) -> Value:
    return _core.extremum(lhs, rhs, True)


def minimumf(lhs: Any, rhs: Any) -> Value:
    return _core.extremum(lhs, rhs, False)


def cmpi(predicate: CmpIPredicate | str, lhs: Any, rhs: Any) -> Any:
    name = predicate if isinstance(predicate, str) else predicate.name
    sign = "u" if name.startswith("u") else "i"
    return getattr(operator, name[-2:])(_read_as(sign, lhs), _read_as(sign, rhs))


def cmpf(predicate: CmpFPredicate | str, lhs: Any, rhs: Any) -> Any:
    name = (predicate if isinstance(predicate, str) else predicate.name).lower()
    if name.startswith("u"):
        _core.unsupported(f"the unordered comparison '{name}'")
    return getattr(operator, name[-2:])(lhs, rhs)


def bitcast(result: Any, value: Value) -> Value:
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
divsi, divui = (_with_sign(sign, operator.truediv) for sign in "iu")
ceildivsi, ceildivui = (_with_sign(sign, _divide_up) for sign in "iu")
remsi, remui = (_with_sign(sign, operator.mod) for sign in "iu")
shrsi, shrui = (_with_sign(sign, operator.rshift) for sign in "iu")
maxsi, maxui = (_with_sign(sign, maximumf) for sign in "iu")
minsi, minui = (_with_sign(sign, minimumf) for sign in "iu")

# A program that makes an operation by its class then asks for the result, which it already has.
Value.result = property(lambda self: self)  # type: ignore[attr-defined]
_OPERATIONS = """AddF AddI AndI Bitcast CeilDivSI CeilDivUI CmpF CmpI DivF DivSI DivUI ExtF ExtSI
    ExtUI FloorDivSI FPToSI FPToUI MaximumF MaxSI MaxUI MinimumF MinSI MinUI MulF MulI NegF OrI RemF
    RemSI RemUI Select ShLI ShRSI ShRUI SIToFP SubF SubI TruncF TruncI UIToFP XOrI"""
globals().update({f"{name}Op": globals()[name.lower()] for name in _OPERATIONS.split()})
IndexCastUIOp = index_castui
