"""Transfers that are finished together."""

from __future__ import annotations

from ironsand import _core as core


class TaskGroup:
    """Make it inside the sequence, and pass it to transfers as `group=`."""

    def __init__(self) -> None:
        self._open()

    def _open(self) -> None:
        self._core = core.TaskGroup()

    @property
    def group_id(self) -> int:
        return self._core.id

    def finish(self) -> None:
        """Waits for the members made with `wait=True`, then frees all."""
        self._core.finish()


RuntimeTaskGroup = TaskGroup
