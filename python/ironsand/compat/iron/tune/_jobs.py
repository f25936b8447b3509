"""Trials as tasks of a `concurrent.futures` executor, whose workers may be other machines."""

from __future__ import annotations

import contextlib
import importlib
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import reduce
from typing import Any, NamedTuple

from ironsand import _core

from .._operator import Operator, class_of

Outcome = tuple[float, str]

_worker = threading.local()
# A design that is written in Python is built under the process's one selected device.
_python_designs = threading.Lock()


class _ByName:
    """Pickles a class as its name. Dask would copy one from a script, which C++ cannot follow."""

    def __init__(self, held: type[Operator] | tuple[str, str]) -> None:
        self._held = held

    def __reduce__(self) -> tuple[Any, ...]:
        held = self._held
        return _ByName, (held if isinstance(held, tuple) else (held.__module__, held.__qualname__),)

    def find(self) -> type[Operator]:
        if not isinstance(self._held, tuple):
            return self._held
        module, name = self._held
        try:
            found: Any = reduce(getattr, name.split("."), importlib.import_module(module))
        except (ImportError, AttributeError) as error:
            raise ImportError(
                f"a worker cannot import the operator {name} from {module}; "
                "define it at the top level of a module that every worker has"
            ) from error
        return found  # type: ignore[no-any-return]


class _Job(NamedTuple):
    """An operator as it is called, in plain data. Jobs with one `key` are the same."""

    key: tuple[str, int]
    cls: _ByName
    given: dict[str, Any]
    varying: set[str]
    device: str
    values: dict[str, int]
    contents: list[Any]
    open: set[str]
    weights: list[float]
    same_bits: bool


def run_trial(job: _Job, setting: dict[str, Any]) -> Outcome:
    cls = job.cls.find()
    with contextlib.nullcontext() if cls._is_builtin else _python_designs:
        # A runner holds operands and the results to check against, so the last one is kept.
        if getattr(_worker, "key", None) != job.key:
            _worker.key = _worker.runner = None
            call = (job.varying, _core.Device(job.device), job.values, job.contents, job.open)
            _worker.runner = _core.TrialRunner(
                cls._kind, cls._encode(job.given), *call, job.weights, job.same_bits
            )
            _worker.key = job.key
        outcome: Outcome = _worker.runner.run(cls._encode(setting))
    return outcome


class Submitter:
    """Hands one tuning's trials to an executor."""

    def __init__(self, executor: Executor) -> None:
        if not hasattr(executor, "submit"):
            raise TypeError(f"executor must be one of concurrent.futures, not {executor!r}")
        self._executor = executor
        self._name = uuid.uuid4().hex
        self._futures: list[Future[Outcome]] = []

    def __call__(self, use: _core.Use, setting: dict[str, Any]) -> Callable[[], Outcome]:
        cls = class_of(use.op.kind)
        call = (use.op.varying, use.device.name, use.values, use.contents, use.open, use.weights)
        job = _Job(
            (self._name, use.id), _ByName(cls), cls._decode(use.op.given()), *call, use.same_bits
        )
        self._futures.append(self._executor.submit(run_trial, job, cls._decode(setting)))
        return self._futures[-1].result

    def cancel(self) -> None:
        """Withdraws what an error or the budget left waiting."""
        for future in self._futures:
            if not future.done():
                future.cancel()
