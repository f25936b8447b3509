"""A device, its workers and its sequence."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from aie import _building
from aie.dialects._aie_enum_gen import TraceMode
from aie.ir import Module
from aie.iron.buffer import Buffer
from aie.iron.configuration import DeviceConfiguration, refuse_reconfiguring
from aie.iron.dataflow import Flow, ObjectFifoHandle, TileDma
from aie.iron.device.device import Device
from aie.iron.kernel import Kernel
from aie.iron.lock import Lock
from aie.iron.placers import Placer, SequentialPlacer
from aie.iron.runtime import Runtime
from aie.iron.worker import Worker
from ironsand import _core


class Program:
    def __init__(
        self, device: Device | None, rt: Runtime, workers: Iterable[Worker] | None = None
    ) -> None:
        if device is None:
            _core.reject("a Program needs a device, such as iron.get_current_device()")
        self._device, self._rt, self._workers = device, rt, list(workers or ())
        self._event_trace: Callable[[list[Worker]], Any] | None = None
        self._name = "main"
        self._parts: list[Any] = []

    @classmethod
    def compose(
        cls, configurations: Iterable[DeviceConfiguration], *, entry: Runtime, **reloading: Any
    ) -> Program:
        """The program whose calls run `entry`. It must be the one configuration's one runtime."""
        given = list(configurations)
        if entry.configuration not in given:
            _core.reject(f"the entry '{entry.name}' belongs to none of these configurations")
        if len(given) > 1 or any(reloading.values()):
            refuse_reconfiguring()
        (only,) = given
        if len(only.runtimes) > 1:
            _core.unsupported("a configuration with several runtimes")
        program = cls(only.device, entry, only.workers)
        program._name, program._parts = only.name, [*only.flows, *only.locks, *only.tile_dmas]
        if only._trace is not None:
            program.enable_trace(*only._trace[0], **only._trace[1])
        return program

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
    ) -> None:
        """Traces `workers`, or else those made with `trace=`, for a call with a `TraceConfig`."""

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

    def resolve_program(
        self, placer: Placer | str | None = None, device_name: str | None = None
    ) -> Module:
        """Traces each worker, then the sequence. The design holds only what they reach."""
        program, rt = _core.Program(self._device), self._rt
        if isinstance(placer, str):  # The newer form has no placer before the name.
            device_name = placer
        elif isinstance(placer, SequentialPlacer):
            if placer.cores_per_col is not None:
                program.limit_cores_per_column(placer.cores_per_col)
        elif placer is not None:
            _core.unsupported(f"the placer {type(placer).__name__}")

        workers = list(dict.fromkeys(self._workers + rt.workers))
        arguments = [argument for worker in workers for argument in worker.flat_fn_args]
        with _building.setting(_building.PROGRAM, program):
            for worker in workers:
                program.add(worker.tile._core)
            parts = (*rt.fifos, *rt.flows, *rt.locks, *rt.tile_dmas, *self._parts, *arguments)
            for part in parts:
                _add(program, part)
            for worker in workers:
                worker._trace(program)
                for target, where in worker._cascades:
                    program.cascade(worker.tile._core, target.tile._core, where)
            rt._trace(program)
            for flow in (part for part in parts if isinstance(part, Flow)):
                flow._add_to(program)
            if rt._trace_request is not None:
                rt._trace_request(self)
            if self._event_trace is not None:
                self._event_trace(workers)
        module = Module(_building.finished(program.finish(device_name or self._name)))
        module.verify()
        return module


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
