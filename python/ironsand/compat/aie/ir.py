"""The module that `resolve_program()` returns, and the few MLIR classes that designs use."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass

from aie._types import *  # noqa: F403
from ironsand import _core as core

Value = core.Value


@dataclass
class Block:
    """The body of an `IfOp` or a `ForOp`."""

    _enter: Callable[[], AbstractContextManager[None]]

    @staticmethod
    def create_at_start(*_arguments: object) -> None:
        core.unsupported("making an MLIR block by hand (use @device and @core)")


def InsertionPoint(block: Block) -> AbstractContextManager[None]:
    """Inside `with`, operations go into `block`."""
    if not isinstance(block, Block):
        core.unsupported("an insertion point that is not the block of an IfOp or a ForOp")
    return block._enter()


class StridedLayoutAttr:
    @staticmethod
    def get(*_arguments: object) -> None:
        core.unsupported("an array type with a layout")


class Module:
    """A finished design. `str()` gives it as MLIR."""

    def __init__(self, design: core.Design | None = None) -> None:
        self._design = design
        self._reloads = False

    @property
    def _core(self) -> core.Design:
        if self._design is None:
            core.reject("this module is empty: build a device in it, or return resolve_program()")
        return self._design

    @property
    def operation(self) -> Module:
        return self

    def verify(self) -> bool:
        self._core.verify()
        return True

    def __str__(self) -> str:
        if self._design is None:
            return "module {\n}\n"
        return self._design.to_mlir(reload_each_call=self._reloads)
