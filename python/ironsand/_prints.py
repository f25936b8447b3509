"""`print_` and `assert_`, which act when a traced body runs and not while it is traced."""

from __future__ import annotations

from typing import Any

from ironsand import _core


def _printable(parts: tuple[object, ...]) -> list[object]:
    inner = [getattr(part, "_core", None) for part in parts]
    return [
        own.array() if isinstance(own, _core.Buffer) else part
        for part, own in zip(parts, inner, strict=True)
    ]


def print_(*parts: object) -> None:
    """In a worker or the sequence: prints its name and the parts each time that it comes here.

    A part is a traced value, an object of a fifo, a buffer, or anything that `str` takes. Pass
    traced ones as parts of their own, since an f-string is made while the body is traced. It takes
    no predicted time, and MLIR and bundles leave it out.
    """
    _core.print_(_printable(parts))


def assert_(condition: Any, *parts: object) -> None:
    """Ends the call with an `[assertion]` error unless the traced condition holds.

    The error names the worker, and shows the parts as `print_` would. A device never checks it.
    """
    _core.assert_(condition, _printable(parts))
