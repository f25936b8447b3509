"""The protocol of users' own objects among a worker's arguments."""

from __future__ import annotations

from typing import Any


class NotResolvedError(Exception):
    """Something was used before its program was resolved."""


class Resolvable:
    """`resolve` is called inside the device, before any worker is traced."""

    def resolve(self, loc: Any = None, ip: Any = None) -> None:
        raise NotImplementedError(f"{type(self).__name__} does not define resolve()")

    def tiles(self) -> list[Any]:
        return []
