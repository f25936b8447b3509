"""Workers, and the barrier that holds them back."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable
from typing import Any

from aie._building import either, flatten
from aie.dialects._aie_enum_gen import AIETileType
from aie.iron.buffer import Buffer
from aie.iron.controlflow import range_
from aie.iron.dataflow.cascadeflow import CascadeFlow
from aie.iron.dataflow.endpoint import ObjectFifoEndpoint
from aie.iron.dataflow.objectfifo import ObjectFifo, ObjectFifoHandle
from aie.iron.device.tile import AnyComputeTile, Tile
from ironsand import _core as core

SETUP_VARIABLE = "IRONSAND_KERNEL_SETUP"
"""The environment variable that, set to 1, makes workers call their kernels' `setup` first."""


class Worker(ObjectFifoEndpoint):
    """A core that runs `core_fn(*fn_args)` again and again from the moment the design is loaded.

    The function is traced once, by `Program.resolve_program()`.

    Args:
        core_fn: The body. It acquires objects, computes and releases them.
        fn_args: What the body is given: ends of fifos, buffers, kernels and plain values.
        tile: The core to run on. By default, the placer chooses.
        while_true: False runs the body only once.
        stack_size: The bytes of the core's memory that are kept for its stack.
        allocation_scheme: How the tile's buffers are laid out: "bank-aware" or "basic-sequential".
        trace: Any value but None marks the worker for `Program.enable_trace`.
        name: What messages call the worker. By default, the name of `core_fn`.
        placement: The older name of `tile`.

    Attributes:
        trace_events: Kept as given. The events to trace are arguments of `Program.enable_trace`.
    """

    def __init__(
        self,
        core_fn: Callable[..., Any] | None,
        fn_args: Iterable[Any] | None = None,
        tile: Tile | None = AnyComputeTile,
        while_true: bool = True,
        stack_size: int | None = None,
        allocation_scheme: str | None = None,
        trace: Any = None,
        trace_events: Any = None,
        dynamic_objfifo_lowering: bool | None = None,
        *,
        name: str | None = None,
        data_size: int | None = None,
        placement: Tile | None = None,
    ) -> None:
        if data_size is not None:
            core.unsupported("reserving data_size bytes for a kernel's static data")
        tile = either(tile, placement) or AnyComputeTile
        if tile is AnyComputeTile or tile.tile_type != AIETileType.CoreTile or allocation_scheme:
            tile = tile.with_type(AIETileType.CoreTile, allocation_scheme=allocation_scheme)
        super().__init__(tile)
        self.core_fn, self.fn_args, self.name = core_fn, list(fn_args or ()), name
        self.stack_size, self.allocation_scheme = stack_size, allocation_scheme
        self.trace, self.trace_events = trace, trace_events
        self._while_true, self._where = bool(while_true), core.caller()
        self._outgoing_cascades: list[CascadeFlow] = []
        for argument in self.flat_fn_args:
            if isinstance(argument, ObjectFifoHandle):
                argument.endpoint = self
            elif isinstance(argument, Buffer):
                argument._attach(tile)
            elif isinstance(argument, ObjectFifo):
                core.reject(f"a worker takes an end of '{argument.name}': its prod() or a cons()")

    @staticmethod
    def grid(rows: int, cols: int, factory: Callable[[int, int], Worker]) -> list[list[Worker]]:
        """Returns `rows` lists of `cols` workers, each made by `factory(row, col)`."""
        return [[factory(row, col) for col in range(cols)] for row in range(rows)]

    @property
    def flat_fn_args(self) -> list[Any]:
        """The body's arguments in one list, with nested lists taken apart."""
        return list(flatten(self.fn_args))

    @property
    def fifos(self) -> list[ObjectFifoHandle]:
        """The ends of fifos that are among the body's arguments."""
        return [arg for arg in self.flat_fn_args if isinstance(arg, ObjectFifoHandle)]

    @property
    def buffers(self) -> list[Buffer]:
        """Each `Buffer` that is among the body's arguments."""
        return [arg for arg in self.flat_fn_args if isinstance(arg, Buffer)]

    def _trace(self, program: core.Program) -> None:
        body = self.core_fn or (lambda *_: None)
        name = self.name or str(getattr(self.core_fn, "__name__", ""))
        setups = self._setups()

        def set_up_and_run() -> None:
            for setup in setups:
                setup()
            for _ in range_(sys.maxsize) if self._while_true else [0]:
                body(*self.fn_args)

        loops = self._while_true and not setups
        run = set_up_and_run if setups else lambda: body(*self.fn_args)
        program.worker(run, name, self.tile._core, loops, self.stack_size, self._where)

    def _setups(self) -> list[Callable[[], None]]:
        """The kernels that upstream's newer Workers call first, to set the core's rounding."""
        setting = os.environ.get(SETUP_VARIABLE) or "0"
        if setting not in ("0", "1"):
            core.reject(f"{SETUP_VARIABLE} must be 0 or 1, not '{setting}'")
        contracts: list[Any] = [getattr(arg, "contract", None) for arg in self.flat_fn_args]
        makers = [own.setup for own in contracts if setting == "1" and getattr(own, "setup", None)]
        return list(dict.fromkeys(make() for make in makers))


class WorkerRuntimeBarrier:
    """Holds workers back until the sequence lets them go, such as after it has written their
    parameters.

    It is one lock for each worker that uses it. Each starts at 0, whatever `initial_value` says.
    """

    def __init__(self, initial_value: int = 0) -> None:
        self.initial_value = initial_value
        self._core = core.Barrier()

    def wait_for_value(self, value: int) -> None:
        """In a worker: waits until the lock equals `value`, and leaves it so."""
        self._core.wait_for(value)

    def release_with_value(self, value: int) -> None:
        """In a worker: adds `value` to that worker's lock."""
        self._core.release(value)

    def set(self, value: int) -> None:
        """In the sequence: overwrites every worker's lock."""
        self._core.set(value)
