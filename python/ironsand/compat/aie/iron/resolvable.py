"""The protocol of users' own objects among a worker's arguments."""

from __future__ import annotations

from typing import Any


class NotResolvedError(Exception):
    """Something was used before its program was resolved."""


class Resolvable:
    """A base for your own objects among a worker's arguments, which add parts to the design."""

    def resolve(self, loc: Any = None, ip: Any = None) -> None:
        """Override this to add the object's parts. It is called before any worker is traced."""
        raise NotImplementedError(f"{type(self).__name__} does not define resolve()")

    def tiles(self) -> list[Any]:
        """Returns the tiles that the object uses. By default there are none."""
        return []
