"""MLIR's `scf` operations. Here a loop's body ends with its own `yield_`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from aie.dialects import memref as memref
from aie.ir import Block
from aie.iron.controlflow import range_
from aie.iron.controlflow import yield_ as yield_
from ironsand import _core

for_ = range_
YieldOp = yield_


class IfOp:
    """A branch. Fill `then_block`, then `else_block`, each under `with InsertionPoint(block)`."""

    def __init__(
        self,
        cond: Any,
        results_: Sequence[Any] | None = None,
        *,
        has_else: bool = False,
        hasElse: bool = False,
    ) -> None:
        self._condition, self._types = cond, list(results_ or ())
        self._branch: _core.Branch | None = None
        self.then_block, self.else_block = Block(self._then), Block(self._else)

    @contextmanager
    def _then(self) -> Iterator[None]:
        self._branch = _core.Branch(self._condition, self._types)
        yield
        self._branch.end()

    @contextmanager
    def _else(self) -> Iterator[None]:
        branch = self._begun()
        branch.begin_else()
        yield
        branch.end()

    def _begun(self) -> _core.Branch:
        if self._branch is None:
            _core.reject("fill the then_block of this IfOp first")
        return self._branch

    @property
    def results(self) -> list[_core.Value]:
        """The values that the block which ran has passed to `yield_`."""
        return self._begun().results

    @property
    def result(self) -> _core.Value:
        """The only one of `results`, for a branch that yields one value."""
        (only,) = self.results
        return only


class ForOp:
    """A loop. Fill `body` under `with InsertionPoint(body)`, straight after making it.

    Attributes:
        induction_variable: The traced index of the current pass.
        inner_iter_args: The carried values, as the body sees them.
        results: The carried values after the last pass.
    """

    def __init__(
        self, lower_bound: Any, upper_bound: Any, step: Any, iter_args: Iterable[Any] | None = None
    ) -> None:
        self._loop = _core.Loop(lower_bound, upper_bound, step, list(iter_args or ()))
        self.induction_variable, self.inner_iter_args = self._loop.index, self._loop.carried
        self.results, self.body = self._loop.results, Block(self._body)

    @contextmanager
    def _body(self) -> Iterator[None]:
        yield
        self._loop.end()

    @property
    def result(self) -> _core.Value:
        """The final value of a loop that carries exactly one."""
        (only,) = self.results
        return only
