"""The module that `resolve_program()` returns, and the few MLIR classes that designs use."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from aie._types import *  # noqa: F403
from ironsand import _core as core
from ironsand._notebook import placed_array

Value = core.Value


@dataclass
class Block:
    """The body of an `IfOp` or a `ForOp`."""

    _enter: Callable[[], AbstractContextManager[None]]

    @staticmethod
    def create_at_start(region: object, *_types: object) -> Block:
        """The block of a `ConfigureOp`'s body."""
        if not isinstance(region, Region):
            core.unsupported("making an MLIR block by hand (use @device and @core)")
        return region.append()


@dataclass
class Region:
    """A body of one block, which `blocks.append()` gives."""

    _block: Block

    @property
    def blocks(self) -> Region:
        """The region's list of blocks, whose only use is `blocks.append()`."""
        return self

    def append(self) -> Block:
        """Returns the region's one block, for use with `InsertionPoint`."""
        return self._block


def InsertionPoint(block: Block) -> AbstractContextManager[None]:
    """Inside `with`, operations go into `block`."""
    if not isinstance(block, Block):
        core.unsupported("an insertion point that is not the block of an IfOp or a ForOp")
    return block._enter()


class IntegerAttr:
    """The number of an `arith.constant`, which takes its type as an argument of its own."""

    @staticmethod
    def get(type: object, value: float) -> float:
        """Returns `value` unchanged, ready to pass to `arith.constant`."""
        return value


FloatAttr = IntegerAttr


class StridedLayoutAttr:
    """MLIR's description of an array with gaps, which Ironsand does not support."""

    @staticmethod
    def get(*_arguments: object) -> None:
        """Raises an `[unsupported]` error, because array types here have no layout."""
        core.unsupported("an array type with a layout")


class Module:
    """A finished design, or several devices with their sequences. `str()` gives it as MLIR."""

    def __init__(self, design: core.Design | None = None) -> None:
        self._design = design
        self._devices: list[core.Module] = []
        # The device and the sequence that a call runs, where the usual names do not say.
        self._entry = "", ""
        self._reloads, self._implicit_configure = False, True
        self._scratchpad: list[Any] = []

    @staticmethod
    def parse(asm: str, context: object = None) -> Module:
        """Reads MLIR text. Its operations cannot be walked or changed."""
        module = Module()
        module._add(core.read_mlir(asm, "<mlir>"))
        return module

    def _add(self, device: core.Module) -> None:
        self._design = None
        self._devices.append(device)

    def _as_compiled(self, design: core.Design, full_elf: bool) -> Module:
        """A module of `design`, which is this one's after a jit function's options."""
        result = Module(design)
        result._reloads = full_elf and self._implicit_configure and not design.reconfigures
        return result

    @property
    def _core(self) -> core.Design:
        if self._design is None:
            if not self._devices:
                core.reject(
                    "this module is empty: build a device in it, or return resolve_program()"
                )
            self._design = core.compose(self._devices).design(*self._entry)
        return self._design

    @property
    def operation(self) -> Module:
        """The module itself, so that `module.operation.verify()` works."""
        return self

    def verify(self) -> bool:
        """Returns True if each design in the module is well formed, or raises an error."""
        if not self._devices:
            self._core.verify()
            return True
        whole = core.compose(self._devices)
        for device in whole.devices():
            for sequence in whole.sequences(device) or [""]:
                whole.design(device, sequence).verify()
        return True

    def _repr_html_(self) -> str:
        return placed_array(self._core)

    def __str__(self) -> str:
        if [device.sequences() for device in self._devices] not in ([], [[]], [["sequence"]]):
            return core.compose(self._devices).to_mlir()
        if self._design is None and not self._devices:
            return "module {\n}\n"
        return self._core.to_mlir(reload_each_call=self._reloads)
