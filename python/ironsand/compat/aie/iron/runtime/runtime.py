"""What a call does: the runtime sequence."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, get_origin

import numpy as np

from aie._building import either, flatten
from aie.dialects import _configure
from aie.iron.buffer import Buffer
from aie.iron.dataflow import Flow, ObjectFifoHandle, TileDma
from aie.iron.device.tile import Tile
from aie.iron.lock import Lock
from aie.iron.runtime.data import RuntimeData
from aie.iron.runtime.taskgroup import TaskGroup
from aie.iron.scratchpad_parameter import declare_resolved
from aie.iron.worker import Worker, WorkerRuntimeBarrier
from aie.utils.compile.jit.markers import DispatchParameter, TensorPlaceholder
from ironsand import _core
from ironsand._errors import IronRuntimeError as IronRuntimeError


class Runtime:
    """The runtime sequence: the transfers and other steps that each call of a design makes.

    `Runtime(seq_fn, fn_args)` traces `seq_fn` with one argument for each entry of `fn_args`. A type
    stands for a tensor or a number that the call passes. An int becomes a traced int32. Anything
    else, such as the end of a fifo, is passed as it is.

    The older form is `Runtime()`, followed by steps inside `with rt.sequence(*types)`.

    Attributes:
        name: What the module calls the sequence, or None for the usual name.
        configuration: The `DeviceConfiguration` that it belongs to, or None.
        fifos: The ends of fifos that it fills or drains.
        workers: The workers that `start` has added.
        buffers: What `add_buffer` has added.
        flows: What `add_flow` has added.
        locks: What `add_lock` has added.
        tile_dmas: What `add_tile_dma` has added.
    """

    def __init__(
        self,
        seq_fn: Callable[..., Any] | None = None,
        fn_args: Iterable[Any] | None = None,
        *,
        name: str | None = None,
        strict_task_groups: bool = True,
        implicit_configure: bool = True,
    ) -> None:
        """Without `implicit_configure`, a full ELF does not load its device anew for each call."""
        if isinstance(seq_fn, bool):  # The older form's only argument.
            seq_fn, strict_task_groups = None, seq_fn
        if name == "":
            _core.reject("a Runtime's name cannot be empty")
        self.name, self._implicit_configure = name, implicit_configure
        self.configuration: Any = None
        self._body, self._arguments = seq_fn, list(fn_args or ())
        self._strict, self._where = strict_task_groups, _core.caller()
        self.flows: list[Flow] = []
        self.locks: list[Lock] = []
        self.tile_dmas: list[TileDma] = []
        self.buffers: list[Buffer] = []
        self.workers: list[Worker] = []
        self._steps: list[Callable[[], Any]] = []
        self._open_groups: list[TaskGroup] = []
        self._trace_request: Callable[[Any], Any] | None = None
        self.fifos = [arg for arg in flatten(self._arguments) if isinstance(arg, ObjectFifoHandle)]
        for handle in self.fifos:
            handle._give_to_sequence()

    @classmethod
    def merge(cls, runtimes: Iterable[Runtime], name: str | None = None) -> Runtime:
        """One runtime that takes the arguments of all, and runs their bodies in turn."""
        steps = list(runtimes)
        for step in steps:
            if step.configuration is not None:
                _core.reject(f"runtime '{step.name}' belongs to a configuration; merge it before")
        arguments: list[Any] = []
        for argument in (argument for step in steps for argument in step._arguments):
            if not (_is_late(argument) and _position(arguments, argument) >= 0):
                arguments.append(argument)

        def body(*values: Any) -> None:
            own = (x for x, given in zip(values, arguments, strict=True) if not _is_late(given))
            for step in steps:
                step._run(
                    values[_position(arguments, given)] if _is_late(given) else next(own)
                    for given in step._arguments
                )
                _core.finish_task_groups()

        merged = cls(body, arguments, name=name, strict_task_groups=False)
        merged._implicit_configure = all(step._implicit_configure for step in steps)
        for parts in ("flows", "locks", "tile_dmas", "buffers"):
            setattr(merged, parts, [part for step in steps for part in getattr(step, parts)])
        return merged

    @property
    def arg_types(self) -> list[Any]:
        """The types of what a call passes, in order."""
        parameters = map(_parameter_for, self._arguments)
        return [each.arr_type for each in parameters if isinstance(each, RuntimeData)]

    def call(self, *args: Any) -> None:
        """Inside `with configuration.configure():`, runs this sequence from another."""
        loaded, owner = _configure.LOADED.get(), getattr(self.configuration, "name", None)
        if loaded is not None and loaded[0] != owner:
            _core.reject(
                f"runtime '{self.name}' belongs to configuration {owner!r}, not '{loaded[0]}'"
            )
        _configure.run(str(self.name), args)

    def add_buffer(self, buffer: Buffer) -> None:
        """Makes a buffer part of the design, even if no worker is given it."""
        self.buffers.append(buffer)

    def add_flow(self, flow: Flow) -> None:
        """Makes a `Flow` or a `PacketFlow` part of the design."""
        self.flows.append(flow)

    def add_lock(self, lock: Lock) -> None:
        """Makes a lock part of the design, even if no worker is given it."""
        self.locks.append(lock)

    def add_tile_dma(self, tile_dma: TileDma) -> None:
        """Makes the channels of a `TileDma` part of the design."""
        self.tile_dmas.append(tile_dma)

    def _run(self, arguments: Iterable[Any]) -> None:
        if self._body is not None:
            self._body(*arguments)
        for step in self._steps:
            step()

    def _trace(self, program: _core.Program) -> None:
        arguments = [_parameter_for(argument) for argument in self._arguments]
        parameters = [argument for argument in arguments if isinstance(argument, RuntimeData)]

        def body(values: list[Any]) -> None:
            declare_resolved()
            for parameter, value in zip(parameters, values, strict=True):
                parameter.op = value
            late = [each for each in parameters if isinstance(each, _Dispatched)]
            for each in late:
                each.marker.value = each.op  # type: ignore[assignment]
            try:
                self._run(map(_traced, arguments))
            finally:
                for each in late:
                    each.marker.value = None

        types = [parameter.arr_type for parameter in parameters]
        program.sequence(types, body, self._strict, self.name or "sequence", self._where)
        for position, parameter in enumerate(parameters):
            if isinstance(parameter, _Dispatched):
                parameter.marker.position = position

    # The older form. Its steps are traced later, each at the line that recorded it.

    @contextmanager
    def sequence(self, *types: Any) -> Iterator[Any]:
        """Opens the older form of a sequence. The `with` gives a `RuntimeData` for each type."""
        self._arguments, self._where = [*map(RuntimeData, types)], _core.caller()
        yield self._arguments[0] if len(types) == 1 else tuple(self._arguments)
        if self._open_groups:
            _core.reject("the sequence ends with a task group that is not finished")

    def _record(self, step: Callable[..., Any], *args: Any, **kwargs: Any) -> None:
        self._steps.append(partial(_core.call_at, _core.caller(), partial(step, *args, **kwargs)))

    def _record_transfer(
        self,
        fills: bool,
        handle: ObjectFifoHandle,
        host: RuntimeData,
        tap: Any = None,
        task_group: TaskGroup | None = None,
        wait: bool = False,
        placement: Tile | None = None,
        *,
        tile: Tile | None = None,
        **options: Any,
    ) -> None:
        handle._give_to_sequence(either(tile, placement))
        self.fifos.append(handle)
        self._record(
            handle.fill if fills else handle.drain, host, tap, wait, group=task_group, **options
        )

    def fill(self, in_fifo: ObjectFifoHandle, source: RuntimeData, *args: Any, **kw: Any) -> None:
        """In the older form: records a transfer from the tensor `source` into a fifo.

        It also takes `tap`, `task_group`, `wait`, and the shim as `placement`.
        """
        self._record_transfer(True, in_fifo, source, *args, **kw)

    def drain(self, out_fifo: ObjectFifoHandle, dest: RuntimeData, *args: Any, **kw: Any) -> None:
        """In the older form: records a transfer from a fifo into the tensor `dest`.

        It also takes `tap`, `task_group`, `wait`, and the shim as `placement`.
        """
        self._record_transfer(False, out_fifo, dest, *args, **kw)

    def task_group(self) -> TaskGroup:
        """In the older form: opens a group for transfers to join. Each group must be finished."""
        group = TaskGroup.__new__(TaskGroup)
        self._record(group._open)
        self._open_groups.append(group)
        return group

    def finish_task_group(self, task_group: TaskGroup) -> None:
        """In the older form: waits for the members made with `wait=True`, and then frees all."""
        self._open_groups = [group for group in self._open_groups if group is not task_group]
        self._record(task_group.finish)

    def start(self, *workers: Worker) -> None:
        """Adds workers to the program. They start when it is loaded, not at this step."""
        self.workers += workers

    def set_barrier(self, barrier: WorkerRuntimeBarrier, value: int) -> None:
        """In the older form: records a step that sets every lock of `barrier` to `value`."""
        self._record(barrier.set, value)

    def inline_ops(self, inline_func: Callable[..., Any], inline_args: Iterable[Any]) -> None:
        """In the older form: calls `inline_func(*inline_args)` at this point of the sequence."""
        self._steps.append(partial(inline_func, *inline_args))

    def enable_trace(
        self,
        trace_size: int | None = None,
        trace_offset: Any = None,
        workers: Iterable[Worker] | None = None,
        ddr_id: int | None = None,
        coretile_events: Any = None,
        memtile_events: Any = None,
        shimtile_events: Any = None,
        coremem_events: Any = None,
    ) -> None:
        """The older form of `Program.enable_trace`. `trace_offset` does not move the trace."""
        if isinstance(trace_offset, Iterable):  # In spring 2026 the workers came second.
            workers = trace_offset
        where, events = (
            _core.caller(),
            (coretile_events, coremem_events, memtile_events, shimtile_events),
        )
        self._trace_request = lambda program: _core.call_at(
            where, program.enable_trace, trace_size, workers, ddr_id == -1, *events
        )


class _Dispatched(RuntimeData):
    def __init__(self, marker: DispatchParameter) -> None:
        super().__init__(marker.dtype)
        self.marker = marker


def _is_late(argument: Any) -> bool:
    return isinstance(argument, DispatchParameter)


def _position(arguments: list[Any], wanted: Any) -> int:
    return next((i for i, argument in enumerate(arguments) if argument is wanted), -1)


def _parameter_for(argument: Any) -> Any:
    if isinstance(argument, TensorPlaceholder):
        return RuntimeData(argument._array_type())
    if isinstance(argument, DispatchParameter):
        return _Dispatched(argument)
    is_scalar = isinstance(argument, type) and issubclass(argument, np.generic)
    return RuntimeData(argument) if is_scalar or get_origin(argument) is np.ndarray else argument


def _traced(argument: Any) -> Any:
    if isinstance(argument, RuntimeData) and isinstance(argument.op, _core.Value):
        return argument.op
    if isinstance(argument, int | np.integer) and not isinstance(argument, bool):
        return _core.cast(argument, np.int32)
    return argument


def sync_parameters() -> None:
    """Copies each `ScratchpadParameter` to the workers that read it. A sequence with no such call
    makes one at its start."""
    _core.sync_scratchpad()
