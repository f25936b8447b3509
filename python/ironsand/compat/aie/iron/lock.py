"""Hardware locks, through which cores and DMA channels wait for each other."""

from __future__ import annotations

from typing import Any

from aie import _building
from aie.iron.device.tile import Tile
from ironsand import _core as core


def fixed_amount(value: int | core.Value) -> int:
    """Returns a lock's amount, or raises an `[unsupported]` error if it is a traced value."""
    if isinstance(value, core.Value):
        core.unsupported("a lock's value that the design computes")
    return value


class Lock:
    """A counter on a tile, from 0 to 63, through which cores and DMA channels wait for each other.

    It starts at `init`. Without a `lock_id`, the compiler numbers it.

    Attributes:
        tile: The tile that holds it.
        name: What messages and MLIR call it.
    """

    def __init__(
        self, tile: Tile, lock_id: int | None = None, init: int = 0, name: str | None = None
    ) -> None:
        self.tile, self.lock_id, self.init, self.name = tile, lock_id, init, name
        self._core = core.Lock(tile._core, name or "", init, lock_id)

    @property
    def op(self) -> Lock:
        """The lock itself, which the dialect's builders take as it is."""
        return self

    def resolve(self, loc: Any = None, ip: Any = None) -> None:
        """Adds the lock to the design that is being built, even if no worker is given it."""
        _building.program().add(self._core)

    def set(self, value: int) -> None:
        """In the sequence: overwrites the count."""
        self._core.set(fixed_amount(value))

    def acquire(self, value: int = 1) -> None:
        """In a worker: waits until the count is at least `value`, and subtracts that."""
        self._core.use(core.LockAction.AcquireGreaterEqual, fixed_amount(value))

    def acquire_exact(self, value: int = 1) -> None:
        """In a worker: waits until the count equals `value`, and leaves it so."""
        self._core.use(core.LockAction.Acquire, fixed_amount(value))

    def release(self, value: int = 1) -> None:
        """In a worker: adds `value` to the count, which may wake whoever waits for it."""
        self._core.use(core.LockAction.Release, fixed_amount(value))
