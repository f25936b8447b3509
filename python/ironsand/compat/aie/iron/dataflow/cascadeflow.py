"""The wide link between neighbouring cores."""

from __future__ import annotations

from typing import Any

from ironsand import _core


class CascadeFlow:
    """Lets the kernels of the worker `src` send cascade words to `dst`'s. Making it is enough."""

    def __init__(self, src: Any, dst: Any) -> None:
        self.src, self.dst = self._src, self._dst = src, dst
        self._where = _core.caller()
        src._outgoing_cascades.append(self)

    def resolve(self, loc: object = None, ip: object = None) -> None:
        """Does nothing, since the source worker brings the cascade into its design."""
