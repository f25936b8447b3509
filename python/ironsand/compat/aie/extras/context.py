"""The module that `@device` builds into."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from aie import _building
from aie.ir import Module


@dataclass
class MLIRContext:
    """What `mlir_mod_ctx` gives. Its `module` holds the devices built inside the `with`."""

    module: Module

    def __str__(self) -> str:
        return str(self.module)


@contextmanager
def mlir_mod_ctx() -> Iterator[MLIRContext]:
    """In `with mlir_mod_ctx() as ctx:`, each `@device` is built into a new `ctx.module`."""
    with _building.setting(_building.MODULE, Module()) as module:
        yield MLIRContext(module)
