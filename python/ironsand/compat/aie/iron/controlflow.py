"""Loops and branches that run on the device."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from ironsand import _core


def _take_apart(given: Any) -> tuple[list[Any], Callable[[Iterator[_core.Value]], Any]]:
    """The values that a loop carries for `given`, and how to make its like from as many others."""
    if isinstance(given, _core.Task):
        return [given.handle], lambda values: _core.Task(next(values))
    if not isinstance(getattr(given, "_core", None), _core.TaskGroup):
        return [given], next
    members = given._core.release()

    def regroup(values: Iterator[_core.Value]) -> Any:
        group = type(given)()
        for _, wait in members:
            group._core.add(_core.Task(next(values)), wait)
        return group

    return [task.handle for task, _ in members], regroup


def range_(
    start: Any,
    stop: Any = None,
    step: Any = None,
    iter_args: Iterable[Any] | None = None,
    insert_yield: bool = True,
) -> Iterator[Any]:
    """Like `range`, but the body is traced once and the loop runs on the device.

    With `iter_args` it gives `(index, carried, results)`, and the body ends with `yield_`. It can
    carry numbers, tasks and task groups.
    """
    if stop is None:
        start, stop = 0, start
    parts = [*map(_take_apart, iter_args or ())]
    initial = [value for values, _ in parts for value in values]
    loop = _core.Loop(start, stop, 1 if step is None else step, initial)

    def like_initial(values: list[_core.Value]) -> Any:
        remaining = iter(values)
        alike = tuple(rebuild(remaining) for _, rebuild in parts)
        return alike[0] if len(alike) == 1 else alike

    if parts:
        yield loop.index, like_initial(loop.carried), like_initial(loop.results)
    else:
        yield loop.index
    loop.end()


def yield_(values: Iterable[Any] = ()) -> None:
    """Gives the innermost loop the values for its next pass."""
    _core.yield_values([value for given in values for value in _take_apart(given)[0]])


@contextmanager
def if_(cond: Any, hasElse: bool = True, insert_yield: bool = True) -> Iterator[_core.Branch]:
    """`with if_(condition) as branch:` runs its block on the device only if the condition holds."""
    branch = _core.Branch(cond)
    yield branch
    branch.end()


@contextmanager
def else_(if_op: _core.Branch, insert_yield: bool = True) -> Iterator[None]:
    """In `with else_(branch):`, runs the block if the condition of `if_` did not hold.

    It must come directly after the block of that `if_`.
    """
    if_op.begin_else()
    yield
    if_op.end()


def require(cond: Any, message: str) -> None:
    """Raises an error with `message` unless `cond` holds.

    A traced condition is tested in each call, and any other while the design is built.
    """
    if isinstance(cond, _core.Value):
        _core.require_that(cond, message)
    elif not cond:
        _core.reject(message)
