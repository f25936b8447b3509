"""A device's workers and sequence, as `Program.compose` takes them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NoReturn

from aie.iron.dataflow import Flow, TileDma
from aie.iron.device.device import Device
from aie.iron.lock import Lock
from aie.iron.runtime import Runtime
from aie.iron.worker import Worker
from ironsand import _core


def refuse_reconfiguring() -> NoReturn:
    _core.unsupported(
        "loading another configuration within one call (call a design for each in turn)"
    )


class DeviceConfiguration:
    def __init__(
        self,
        name: str,
        device: Device,
        *,
        workers: Iterable[Worker] = (),
        runtimes: Iterable[Runtime] = (),
    ) -> None:
        self.name, self.device = name, device
        self.workers, self.runtimes = list(workers), list(runtimes)
        self._trace: tuple[tuple[Any, ...], dict[str, Any]] | None = None
        names = [runtime.name for runtime in self.runtimes]
        if not name:
            _core.reject("a configuration's name cannot be empty")
        if len(set(names)) < len(names):
            _core.reject(f"configuration '{name}' has duplicate runtime names: {names}")
        for runtime in self.runtimes:
            if runtime.configuration is not None:
                other = runtime.configuration.name
                _core.reject(f"runtime '{runtime.name}' already belongs to configuration '{other}'")
            runtime.configuration = self
        self.flows = [flow for runtime in self.runtimes for flow in runtime.flows]
        self.locks = [lock for runtime in self.runtimes for lock in runtime.locks]
        self.tile_dmas = [dma for runtime in self.runtimes for dma in runtime.tile_dmas]

    def add_flow(self, flow: Flow) -> None:
        self.flows.append(flow)

    def add_lock(self, lock: Lock) -> None:
        self.locks.append(lock)

    def add_tile_dma(self, tile_dma: TileDma) -> None:
        self.tile_dmas.append(tile_dma)

    def enable_trace(self, *args: Any, **options: Any) -> None:
        """As `Program.enable_trace`."""
        self._trace = (args, options)

    def configure(self) -> NoReturn:
        refuse_reconfiguring()
