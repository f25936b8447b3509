"""What one device is loaded with: its workers, and the sequences that can run on it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from aie import _building
from aie.dialects import _configure
from aie.dialects._aie_enum_gen import TraceMode
from aie.iron.buffer import Buffer
from aie.iron.dataflow import Flow, ObjectFifoHandle, TileDma
from aie.iron.device.device import Device
from aie.iron.kernel import Kernel
from aie.iron.lock import Lock
from aie.iron.runtime import Runtime
from aie.iron.worker import Worker
from ironsand import _core


class DeviceConfiguration:
    """The workers that a device is loaded with, and the runtimes that can run on them.

    `Program.compose` joins several, so that one call can load them in turn. The name may be left
    out.

    Attributes:
        name: What the module calls it. `Program.compose` gives one to each that has none.
        device: The device that it is built for.
        workers: The workers that start when it is loaded.
        runtimes: The sequences that can run while it is loaded.
    """

    def __init__(
        self,
        name: str | Device | None = None,
        device: Device | None = None,
        *,
        workers: Iterable[Worker] = (),
        runtimes: Iterable[Runtime] = (),
    ) -> None:
        if isinstance(name, Device):
            if device is not None:
                raise TypeError("a DeviceConfiguration takes one device, not two devices")
            name, device = None, name
        if device is None:
            raise TypeError("a DeviceConfiguration requires a device")
        self.name, self.device = name, device
        self.workers, self.runtimes = list(workers), list(runtimes)
        self._parts: list[Any] = []
        self._event_trace: Callable[[list[Worker]], Any] | None = None
        names = [runtime.name for runtime in self.runtimes if runtime.name is not None]
        if name == "":
            _core.reject("a configuration's name cannot be empty")
        if len(set(names)) < len(names):
            _core.reject(f"configuration '{name}' has duplicate runtime names: {names}")
        for runtime in self.runtimes:
            if runtime.configuration is not None:
                other = runtime.configuration.name
                _core.reject(f"runtime '{runtime.name}' already belongs to configuration '{other}'")
            runtime.configuration = self

    def add_flow(self, flow: Flow) -> None:
        """Makes a `Flow` or a `PacketFlow` part of this configuration."""
        self._parts.append(flow)

    def add_lock(self, lock: Lock) -> None:
        """Makes a lock part of this configuration, even if no worker is given it."""
        self._parts.append(lock)

    def add_tile_dma(self, tile_dma: TileDma) -> None:
        """Makes the channels of a `TileDma` part of this configuration."""
        self._parts.append(tile_dma)

    @contextmanager
    def configure(self) -> Iterator[DeviceConfiguration]:
        """In a sequence: loads this configuration, so that the block can `call` its runtimes."""
        if self.name is None:
            _core.reject("this configuration is not one of the program's")
        with _configure.loading(self.name):
            yield self

    def enable_trace(
        self,
        trace_size: int | None = None,
        workers: Iterable[Worker] | None = None,
        reuse_output_buffer: bool = False,
        coretile_events: Any = None,
        coremem_events: Any = None,
        memtile_events: Any = None,
        shimtile_events: Any = None,
        egress_shim_col: int = 0,
        core_trace_mode: TraceMode = TraceMode.EventTime,
        enable_ctrl_pkts: bool = False,
    ) -> None:
        """Sets up an event trace, which a call with a `TraceConfig` then writes.

        Args:
            trace_size: The bytes of the trace's buffer. With 0 or None, nothing is traced.
            workers: The workers to trace. By default, those that were made with `trace=`.
            reuse_output_buffer: Puts the trace after the data of the last tensor.
            coretile_events: Up to eight events of a core. The next three arguments are the same for
                a core's memory, a memory tile and a shim.
            egress_shim_col: The column of the shim through which the trace leaves the array.
        """
        if enable_ctrl_pkts:
            _core.unsupported("reading the trace's status through control packets")

        def request(everyone: list[Worker]) -> None:
            from aie.utils.trace import configure_trace, start_trace

            marked = [worker for worker in everyone if worker.trace is not None]
            if strangers := [worker for worker in chosen or () if worker not in everyone]:
                _core.reject(f"{len(strangers)} of the workers to trace are not in the program")
            tiles = [worker.tile for worker in (marked if chosen is None else chosen)]
            events = (coretile_events, coremem_events, memtile_events, shimtile_events)
            configure_trace(tiles, 15, 14, *events, core_trace_mode)
            start_trace(trace_size or 0, reuse_output_buffer, egress_shim_col=egress_shim_col)

        chosen = None if workers is None else list(workers)
        self._event_trace = partial(_core.call_at, _core.caller(), request) if trace_size else None

    def _contents(self) -> tuple[list[Worker], list[Any]]:
        """The workers, and all that they and the runtimes are given."""
        runtimes = self.runtimes
        workers = list(dict.fromkeys([*self.workers, *(x for rt in runtimes for x in rt.workers)]))
        parts = [
            part
            for rt in runtimes
            for part in (*rt.fifos, *rt.flows, *rt.locks, *rt.buffers, *rt.tile_dmas)
        ]
        return workers, [*parts, *self._parts, *(x for each in workers for x in each.flat_fn_args)]

    def _trace(self, program: _core.Program) -> None:
        """Traces each worker, then the sequences. The design holds only what they reach."""
        workers, parts = self._contents()
        with _building.setting(_building.PROGRAM, program):
            for worker in workers:
                program.add(worker.tile._core)
            for part in parts:
                _add(program, part)
            for worker in workers:
                worker._trace(program)
                for cascade in worker._outgoing_cascades:
                    program.cascade(worker.tile._core, cascade.dst.tile._core, cascade._where)
            for runtime in self.runtimes:
                runtime._trace(program)
                if runtime._trace_request is not None:
                    runtime._trace_request(self)
            for flow in (part for part in parts if isinstance(part, Flow)):
                flow.resolve()
            if self._event_trace is not None:
                self._event_trace(workers)


def _add(program: _core.Program, part: Any) -> None:
    if isinstance(part, ObjectFifoHandle | Buffer | Lock | Kernel):
        program.add(part._core)
    elif isinstance(part, Flow) and part._open:
        # It is connected once a use has chosen its channels, or else after the sequence.
        for tile in part.all_tiles():
            program.add(tile._core)
    elif isinstance(part, Flow | TileDma):
        part._add_to(program)
    elif hasattr(part, "resolve") and hasattr(part, "tiles"):
        part.resolve()
