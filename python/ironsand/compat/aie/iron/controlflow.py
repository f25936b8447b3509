"""Loops and branches that run on the device."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from ironsand import _core


def _carried(value: Any) -> Any:
    return value.handle if isinstance(value, _core.Task) else value


def range_(
    start: Any,
    stop: Any = None,
    step: Any = None,
    iter_args: Iterable[Any] | None = None,
    insert_yield: bool = True,
) -> Iterator[Any]:
    """Like `range`, but the body is traced once and the loop runs on the device.

    With `iter_args` it gives `(index, carried, results)`, and the body ends with `yield_`.
    """
    if stop is None:
        start, stop = 0, start
    initial = list(iter_args or ())
    loop = _core.Loop(start, stop, 1 if step is None else step, [*map(_carried, initial)])

    def like_initial(values: list[_core.Value]) -> Any:
        pairs = zip(initial, values, strict=True)
        alike = tuple(_core.Task(new) if isinstance(old, _core.Task) else new for old, new in pairs)
        return alike[0] if len(alike) == 1 else alike

    if initial:
        yield loop.index, like_initial(loop.carried), like_initial(loop.results)
    else:
        yield loop.index
    loop.end()


def yield_(values: Iterable[Any] = ()) -> None:
    """Gives the innermost loop the values for its next pass."""
    _core.yield_values([*map(_carried, values)])


@contextmanager
def if_(cond: Any, hasElse: bool = True, insert_yield: bool = True) -> Iterator[_core.Branch]:
    """`with if_(condition) as branch:` runs its block on the device only if the condition holds."""
    branch = _core.Branch(cond)
    yield branch
    branch.end()


@contextmanager
def else_(if_op: _core.Branch, insert_yield: bool = True) -> Iterator[None]:
    """`with else_(branch):`, directly after the block of `if_`."""
    if_op.begin_else()
    yield
    if_op.end()
