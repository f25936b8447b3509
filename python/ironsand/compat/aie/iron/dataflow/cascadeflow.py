"""The wide link between neighbouring cores."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ironsand import _core

if TYPE_CHECKING:
    from aie.iron.worker import Worker


class CascadeFlow:
    """Lets `src`'s kernels send cascade words to `dst`'s. Making it is enough."""

    def __init__(self, src: Worker, dst: Worker) -> None:
        self.src, self.dst = self._src, self._dst = src, dst
        self._where = _core.caller()
        src._outgoing_cascades.append(self)

    def resolve(self, loc: object = None, ip: object = None) -> None:
        """The source worker brings the cascade into its design."""
