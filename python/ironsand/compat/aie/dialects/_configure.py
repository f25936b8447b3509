"""The `aiex` operations by which a sequence loads a device, and runs that device's sequences."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

from aie import _building
from aie.ir import Block, Region
from ironsand import _core

__all__ = ["ConfigureOp", "RunOp", "configure", "run"]

# The name of the device that is loaded, and the way to run its sequences.
LOADED: ContextVar[tuple[str, _core.Configured] | None] = ContextVar("loaded", default=None)
ALWAYS_LOADS: ContextVar[bool] = ContextVar("always_loads", default=False)
"""Whether the compiler's options spell each load out, so that firmware cannot skip one."""


@contextmanager
def loading(device: str) -> Iterator[None]:
    if LOADED.get() is not None:
        raise RuntimeError("Nested configuration scopes are not possible; end the outer one first")
    with _building.setting(LOADED, (device, _core.configure(device, ALWAYS_LOADS.get()))):
        yield


class ConfigureOp:
    """Loads the device `symbol`. Run its sequences inside the block of `body`."""

    def __init__(self, symbol: str) -> None:
        self.body = Region(Block(lambda: loading(symbol)))


def configure(symbol: str) -> ConfigureOp:
    """In a sequence: loads the device named `symbol`, and returns the `ConfigureOp` for it."""
    return ConfigureOp(symbol)


def run(runtime_sequence_symbol: str, args: Sequence[Any]) -> None:
    """Runs a sequence of the loaded device, on tensors, windows of them and numbers."""
    loaded = LOADED.get()
    if loaded is None:
        raise RuntimeError(
            f"sequence '{runtime_sequence_symbol}' must be called inside a configuration scope"
        )
    loaded[1].run(runtime_sequence_symbol, [*map(_passed, args)])


def _passed(argument: Any) -> Any:
    if isinstance(argument, int | np.number):
        return _core.cast(argument, getattr(argument, "dtype", np.int32))
    return getattr(argument, "op", argument)


RunOp = run
