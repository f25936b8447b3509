"""What the body of an operator's class declares: params, tunables, operands and per-call values."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from ml_dtypes import bfloat16

from ._arguments import dtype_of, integer, require, require_callable

REQUIRED: Any = object()


class Member:
    """On the class, it is the declaration. On an operator, it reads as that operator's own."""

    name = ""
    """The attribute of the operator's class that holds this declaration."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, op: Any, owner: type | None = None) -> Any:
        return self if op is None else op._read(self)

    def __set__(self, op: Any, value: Any) -> None:
        raise AttributeError(f"an operator does not change; use replace({self.name}=...)")

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"


class OperatorParam(Member):
    def __init__(
        self,
        default: Any,
        *,
        is_tunable: bool = False,
        derive: Callable[[Any], Any] | None = None,
        array: bool = True,
        init: bool = True,
        domain: Any = None,
    ) -> None:
        if derive is not None:
            require_callable("derive", derive)
        self.default, self.is_tunable, self.derive = default, is_tunable, derive
        self.array, self.init, self.domain = array, init, domain


class PerCallMember(Member):
    """An integer that each call of an operator can give, as `per_call` declares it.

    Attributes:
        derive: The function that computes it from the operator, or None if a call gives it.
        bounds: The param of whose dimension it says how much a call uses, or None.
    """

    def __init__(self, derive: Callable[[Any], Any] | None = None, bounds: Any = None) -> None:
        self.derive, self.bounds = derive, bounds


class Select(NamedTuple):
    """A dimension of an operand that is `if_true` when the param `flag` is set, else `if_false`."""

    flag: Any
    if_true: Any
    if_false: Any


class OperandMember(Member):
    """What `In(...)`, `Out(...)` and `InOut(...)` make."""

    def __init__(
        self,
        role: str,
        *dims: Any,
        dtype: Any = bfloat16,
        obj_shape: Any = None,
        per: Any = None,
        depth: int = 2,
        replicate: bool = False,
        when: Any = None,
        like: Any = None,
        coded: Any = False,
        capacity: Any = 15,
    ) -> None:
        self.role, self.dims, self.dtype = role, dims or getattr(like, "dims", ()), dtype
        self.obj_shape, self.per, self.depth, self.replicate = obj_shape, per, depth, replicate
        self.when, self.like, self.coded, self.capacity = when, like, coded, capacity


def param(
    *,
    default: Any = REQUIRED,
    derive: Callable[[Any], Any] | None = None,
    array: bool = False,
    repr: bool = True,
    init: bool = True,
) -> Any:
    """Declares a field of an operator that says what is computed, and is fixed when it compiles.

    Args:
        default: Its value if none is given. A function is called with the operator to compute it.
        derive: A function that computes the field from the operator.
        array: Lets `build` read the field, for one that changes the design on the array.
        init: False for a field that the user may not give.
    """
    return OperatorParam(default, derive=derive, array=array, init=init)


def tunable(
    *, default: Any = None, domain: Any = None, repr: bool = True, init: bool = True
) -> Any:
    """Declares a field of an operator that says how the work is laid out on the array.

    If the user leaves it out, a profile or `resolve` chooses it. `domain` gives the values that the
    tuner tries.
    """
    return OperatorParam(default, is_tunable=True, init=init, domain=domain)


def per_call(
    dtype: Any = np.int32, *, derive: Callable[[Any], Any] | None = None, bounds: Any = None
) -> Any:
    """Declares an integer that the cores read at run time, so that it needs no new compile.

    With `bounds=M`, it is how much of the dimension `M` a call uses, and `x[:n]` in a graph gives
    it. `derive` computes it from the operator.
    """
    require("bounds", bounds, OperatorParam | None, "a param of the operator")
    if derive is not None:
        require_callable("derive", derive)
    if not np.issubdtype(dtype_of("dtype", dtype), np.integer):
        raise TypeError(f"a per-call value is an integer, not {np.dtype(dtype)}")
    return PerCallMember(derive, bounds)


def widths(op: Any, dev: Any, start: int) -> tuple[int, ...]:
    """Returns numbers of columns to tune over: `start`, and the powers of two that fit `dev`."""
    return tuple(sorted({start, *(1 << shift for shift in range(dev.cols.bit_length()))}))


def divisors(
    start: int, of: int, step: int = 1, cap: int | None = None, span: int | None = None
) -> tuple[int, ...]:
    """Returns sizes to tune over: `start`, and its doublings and halvings that divide `of`.

    Those must be multiples of `step` and at most `cap`. `span` limits how many are tried each way.
    """
    start, of, step = integer("start", start), integer("of", of), integer("step", step, 1)
    cap = None if cap is None else integer("cap", cap)
    span = None if span is None else integer("span", span, high=64)
    shifts = range(1, (of.bit_length() if span is None else span) + 1)
    near = {start << n for n in shifts} | {start >> n for n in shifts if start % (1 << n) == 0}
    legal = {n for n in near if of % n == 0 and n % step == 0 and n <= (cap or of)}
    return tuple(sorted({start, *legal}))


def is_computed(member: OperatorParam) -> bool:
    return callable(member.default) and not isinstance(member.default, type)
