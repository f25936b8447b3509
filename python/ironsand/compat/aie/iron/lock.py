"""Hardware locks."""

from __future__ import annotations

from typing import Any

from aie import _building
from aie.iron.device.tile import Tile
from ironsand import _core as core


def fixed_amount(value: int | core.Value) -> int:
    if isinstance(value, core.Value):
        core.unsupported("a lock's value that the design computes")
    return value


class Lock:
    """A counter on a tile, from 0 to 63."""

    def __init__(
        self, tile: Tile, lock_id: int | None = None, init: int = 0, name: str | None = None
    ) -> None:
        self.tile, self.lock_id, self.init, self.name = tile, lock_id, init, name
        self._core = core.Lock(tile._core, name or "", init, lock_id)

    @property
    def op(self) -> Lock:
        return self

    def resolve(self, loc: Any = None, ip: Any = None) -> None:
        _building.program().add(self._core)

    def set(self, value: int) -> None:
        """In the sequence: overwrites the count."""
        self._core.set(fixed_amount(value))

    def acquire(self, value: int = 1) -> None:
        """Waits for at least `value`, and subtracts it."""
        self._core.use(core.LockAction.AcquireGreaterEqual, fixed_amount(value))

    def acquire_exact(self, value: int = 1) -> None:
        """Waits for exactly `value`, and leaves it."""
        self._core.use(core.LockAction.Acquire, fixed_amount(value))

    def release(self, value: int = 1) -> None:
        self._core.use(core.LockAction.Release, fixed_amount(value))
