"""The exception types that IRON programs catch, and how diagnostics reach the terminal."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import TracebackType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ironsand._core import Diagnostic

PACKAGE_DIRECTORY = os.path.dirname(__file__) + os.sep


class HostRuntimeError(RuntimeError):
    """A call that went wrong on the device."""


class IronRuntimeError(RuntimeError):
    """An operation at the wrong time or place, such as a transfer outside the sequence."""


class SignatureError(ValueError, RuntimeError):
    """A kernel call or declaration that does not match. Upstream raises either base."""


_BY_KIND: dict[str, type[Exception]] = {
    "invalid": ValueError,
    "signature": SignatureError,
    "unsupported": NotImplementedError,
    **dict.fromkeys(
        ("placement", "memory", "channels", "descriptor", "routing", "kernel", "stack", "mismatch"),
        RuntimeError,
    ),
}


def exception_for(kind: str) -> type[Exception]:
    return _BY_KIND.get(kind, HostRuntimeError)


_collections: dict[object, list[Diagnostic]] = {}


@contextmanager
def collected() -> Iterator[list[Diagnostic]]:
    """The diagnostics that are shown meanwhile. Unlike a watch, it changes nothing in a call."""
    key = object()
    try:
        yield _collections.setdefault(key, [])
    finally:
        del _collections[key]


def cell_name(file: str) -> str:
    """What a notebook's tracebacks call the file that it runs a cell from: `Cell In[3]`."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    words = shell.compile.format_code_name(file) if shell else None
    return " ".join(words) if words else file


def show(diagnostic: Diagnostic) -> None:
    for collection in list(_collections.values()):
        collection.append(diagnostic)
    sys.stdout.flush()
    text = diagnostic.terminal_text() if sys.stderr.isatty() else str(diagnostic)
    print(text, file=sys.stderr, flush=True)


def install_hook() -> None:
    """Shows an uncaught Ironsand error as its diagnostic, once, in place of a traceback."""
    if sys.excepthook is not sys.__excepthook__:
        return

    def hook(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        diagnostic = getattr(error, "diagnostic", None)
        if diagnostic is None or not hasattr(error, "announced"):
            sys.__excepthook__(kind, error, trace)
        elif not error.announced:
            # A misused call is found by its callers, so their lines stay.
            import traceback

            from ironsand._core import report

            frames = traceback.extract_tb(trace)
            own = [frame for frame in frames if not frame.filename.startswith(PACKAGE_DIRECTORY)]
            print("Traceback (most recent call last):", file=sys.stderr)
            print(*traceback.format_list(own), f"{kind.__name__}:", sep="", file=sys.stderr)
            report(diagnostic)

    sys.excepthook = hook
