"""The module that `@device` builds into."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from aie import _building
from aie.ir import Module


@dataclass
class MLIRContext:
    module: Module

    def __str__(self) -> str:
        return str(self.module)


@contextmanager
def mlir_mod_ctx() -> Iterator[MLIRContext]:
    with _building.setting(_building.MODULE, Module()) as module:
        yield MLIRContext(module)
