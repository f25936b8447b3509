"""Between `aie.iron`'s devices and the library's."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from ironsand import _core

from ._arguments import shown


def core_device(dev: Any) -> _core.Device | None:
    if dev is None or isinstance(dev, _core.Device):
        return dev
    raise TypeError(f"dev must be a device of aie.iron.device, not {shown(dev)}")


@contextlib.contextmanager
def selected(dev: Any) -> Iterator[None]:
    """Makes `dev`, unless it is None, the current device for a while."""
    if dev is None:
        yield
        return
    before = _core.selected_device()
    _core.select_device(core_device(dev))
    try:
        yield
    finally:
        _core.select_device(before)


def python_device(device: _core.Device) -> Any:
    from aie.iron.device.device import wrap_device

    return wrap_device(device)
