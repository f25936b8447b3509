"""Transfers that are finished together."""

from __future__ import annotations

from ironsand import _core as core


class TaskGroup:
    """Transfers that are waited for and freed together, so that a shim can use their descriptors
    again.

    Make it inside the sequence, and pass it to `fill` and `drain` as `group=`.
    """

    def __init__(self) -> None:
        self._open()

    def _open(self) -> None:
        self._core = core.TaskGroup()

    @property
    def group_id(self) -> int:
        """The number that tells this group from the others of its sequence."""
        return self._core.id

    def finish(self) -> None:
        """Waits for the members that were made with `wait=True`, and then frees all of them."""
        self._core.finish()


RuntimeTaskGroup = TaskGroup
