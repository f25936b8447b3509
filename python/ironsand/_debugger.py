"""The debugger's prompt on Python's own input and output, which a notebook replaces."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ironsand import _core


def _read(prompt: str) -> str | None:
    try:
        return input(prompt)
    except EOFError:
        print()
        return None


@contextmanager
def debugger() -> Iterator[None]:
    """Stops the next call at the prompt of `ironsand debug`, where `help` lists the commands.

    Here `quit` ends the call with an `IronRuntimeError`, and the program goes on.
    """
    prompt = _core.Debugger(_read, print)
    try:
        yield
    finally:
        prompt.stop()
