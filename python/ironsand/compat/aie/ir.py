"""The module that `resolve_program()` returns."""

from __future__ import annotations

from ironsand import _core as core

Value = core.Value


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
