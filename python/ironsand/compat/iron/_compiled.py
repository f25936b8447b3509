"""A graph's recordings, and its compiled versions."""

from __future__ import annotations

import weakref
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, NoReturn, Protocol

import numpy as np

from ironsand import _core

from ._arguments import integer, require, shown, wrong
from ._handle import Array, Handle, unwrap
from ._holdings import Holdings
from ._operator import Operator
from ._plan import Emit, Plan, plan_of
from ._profile import VersionKey
from ._signature import Carry


class DeviceArray(Array):
    """A flat view of an output's buffer, which the next call overwrites."""

    def numpy(self) -> Array:
        """Returns the same memory as a plain NumPy array."""
        return self.view(np.ndarray)


def packed(items: list[Any], carried: Mapping[str, int]) -> Any:
    if carried:
        items.append(Carry(carried))
    return items[0] if len(items) == 1 else tuple(items) or None


def device_array(output: Array) -> DeviceArray:
    return output.reshape(-1).view(DeviceArray)


class Step:
    """An operator, not yet resolved, with a handle for each of its operands.

    Attributes:
        op: The operator.
        slots: The handle of each operand, in the operator's order.
        inputs: The handles that it reads.
        outputs: The handles that it writes.
    """

    def __init__(self, step: _core.Step) -> None:
        self.op = Operator._wrap(step.op)
        self.op._pinned = self.op.pinned - step.open_tunables
        self.slots = tuple(Handle(slot) for slot in step.slots)
        pairs = list(zip(self.op.buffers, self.slots, strict=True))
        self.inputs = tuple(slot for operand, slot in pairs if operand.fills)
        self.outputs = tuple(slot for operand, slot in pairs if operand.drains)

    def __repr__(self) -> str:
        return f"{self.op!r}({', '.join(slot.name for slot in self.slots)})"


class HostStep(NamedTuple):
    """A call of `on_host`.

    It runs before the step at position `at`, and is given the tensors `reads` and `writes`.
    """

    at: int
    reads: tuple[Handle, ...]
    writes: tuple[Handle, ...]


class Weights(dict[Handle, tuple[Any, Handle]]):
    """The array and the handle of each weight, by its handle. A position also gives the handle."""

    def __missing__(self, position: Any) -> Any:
        if not isinstance(position, int):
            raise KeyError(position)
        return list(self)[position]


class Recording:
    """The steps that a graph's body made when it ran on handles, as `Graph.record` returns them.

    It has the handles `inputs` and `outputs`. Its `version` holds the inputs' names, shapes and
    dtypes, by which a profile can refer to it.

    Attributes:
        name: The name of the graph.
        carry: The next value of each carried parameter, or None if there is none.
        reads: The names of the per-call values that it uses.
    """

    def __init__(self, recording: _core.Recording) -> None:
        self._recording = recording
        self.name = recording.name
        self.inputs = tuple(Handle(handle) for handle in recording.inputs)
        self.outputs = tuple(Handle(handle) for handle in recording.outputs)
        self.carry = Carry(recording.carry) if recording.carry else None
        self.reads = frozenset(recording.values_read())
        self.version: VersionKey = tuple((x.name, x.shape, x.dtype.name) for x in self.inputs)

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """Each operator that the body used, with its operands, in order."""
        return tuple(Step(step) for step in self._recording.steps)

    @property
    def operators(self) -> tuple[Operator, ...]:
        """The operator of each step, in order."""
        return tuple(step.op for step in self.steps)

    @cached_property
    def weights(self) -> Weights:
        """The weights that its steps read, in the order of first use."""
        found = (Handle(each) for each in self._recording.wholes() if each.role == "weight")
        return Weights({handle: (handle._handle.host, handle) for handle in found})

    @property
    def host(self) -> tuple[HostStep, ...]:
        """The steps that run on the host, in order."""
        return tuple(
            HostStep(own.position, tuple(map(Handle, own.reads)), tuple(map(Handle, own.writes)))
            for own in self._recording.host_steps
        )

    @property
    def states(self) -> tuple[Handle, ...]:
        """The tensors among its operands that keep their contents from call to call."""
        return tuple(Handle(each) for each in self._recording.wholes() if each.role == "state")


def _cast(tensor: Any, dtype: np.dtype[Any], name: str) -> Array:
    try:
        array = np.asarray(tensor)
    except ValueError:
        raise wrong(name, tensor, f"an array of {dtype}") from None
    if array.dtype == dtype:
        return array
    # NumPy does not count bfloat16 among its floats.
    source, target = (np.float32 if d.name == "bfloat16" else d for d in (array.dtype, dtype))
    if not np.can_cast(source, target, "same_kind"):
        raise TypeError(f"{name} is {dtype}, which {array.dtype} does not cast to: {shown(tensor)}")
    cast = array.astype(dtype)
    if dtype.kind in "iu" and not np.array_equal(cast, array):
        raise ValueError(f"{name} is {dtype}, which cannot hold every value given")
    return cast


class Owner(Protocol):
    """What a version needs of its graph."""

    _holdings: Holdings

    def _follow(self) -> _core.Graph: ...


class Rerun:
    """Calls a version again, on the inputs and values that it was last called with.

    Attributes:
        last_elapsed: The predicted seconds of the last rerun, or None before the first.
    """

    def __init__(self, version: CompiledGraph) -> None:
        self._version = version.load()
        self.last_elapsed: float | None = None

    def __call__(self) -> tuple[None, Any]:
        """The second item has `npu_time`. Before the version's first call, its inputs are zeros."""
        from aie.utils.hostruntime.hostruntime import KernelResult

        version = self._version
        inputs, values = version._last_call or (
            [np.zeros(x.shape, x.dtype) for x in version.recording.inputs],
            {},
        )
        version(*inputs, **values)
        assert version._prediction is not None
        self.last_elapsed = float(version._prediction) / 1e9
        return None, KernelResult(version._prediction)


class CompiledGraph:
    """One version of a graph: its steps, built for one set of input shapes and dtypes.

    `Graph.compile` returns it, and it is called as the graph is.

    Attributes:
        recording: The steps that the body made for this version.
    """

    def __init__(self, version: _core.CompiledGraph, graph: Owner) -> None:
        self._version = version
        self._owner, self._holdings, self._generation = weakref.ref(graph), graph._holdings, -1
        self._arrays = _core.OutputArrays()
        self.recording = Recording(version.recording)
        self._wanted = [(x.dtype, x.name) for x in self.recording.inputs]
        self._prediction: _core.Prediction | None = None
        self._last_call: tuple[list[Any], dict[str, Any]] | None = None
        self._full_elf: bool | None = None
        self._has_feeds = False

    def _current(self) -> _core.CompiledGraph:
        """The library's version, compiled again if the graph has come to hold other tensors."""
        if self._holdings.is_watching and (owner := self._owner()) is not None:
            graph, generation = owner._follow(), self._holdings.generation
            if self._generation != generation:
                version = graph.up_to_date(self._version)
                if version.id != self._version.id:
                    self._version, self.recording = version, Recording(version.recording)
                self._generation = generation
        return self._version

    @property
    def npu_time(self) -> float | None:
        """The predicted nanoseconds of the last call that was made on this object."""
        return None if self._prediction is None else float(self._prediction)

    def _inputs(self, tensors: Sequence[Any]) -> list[Any]:
        given = [tensor for tensor in tensors if tensor is not None]
        if len(given) != len(self._wanted):
            return given
        return [_cast(tensor, *x) for tensor, x in zip(given, self._wanted, strict=True)]

    def __call__(self, /, *tensors: Any, **values: Any) -> Any:
        """Needs each value that this version reads; it applies no defaults."""
        inputs = self._inputs(tensors)
        version = self._current() if self._holdings.is_watching else self._version
        outputs, carried, self._prediction = version.call(inputs, values, self._arrays)
        self._last_call = inputs, values
        return packed(outputs, carried)

    @property
    def plan(self) -> Plan:
        """How it is packaged, and what a call runs once the profile's fusions are applied."""
        return plan_of(self._current(), self._full_elf)

    @property
    def emit(self) -> Emit | None:
        """The values that it carries, if IRON could run it in a loop on the device; else None."""
        recording = self.recording
        if not recording.carry or recording.host or (recording.inputs and not self._has_feeds):
            return None
        return Emit(tuple(recording.carry)) if self.plan.full_elf else None

    @cached_property
    def callable(self) -> Rerun:
        """What a benchmark calls, with no arguments."""
        return Rerun(self)

    def __getattr__(self, name: str) -> NoReturn:
        if name in ("emit_to", "parameters", "artifacts", "image"):
            raise NotImplementedError(f"a version's {name} is not built: no image is packaged")
        raise AttributeError(f"a CompiledGraph has no attribute {name!r}")

    def read(self, x: Any) -> Array:
        """The device's contents of a state, a weight or an output, as a view."""
        return self._current().contents(unwrap(x, "x"))

    def write(self, x: Any, tensor: Any) -> None:
        """Overwrites the device's contents of the state, weight or output `x` with `tensor`."""
        target = self.read(x)
        name = unwrap(x).name
        values = _cast(tensor, target.dtype, name)
        if values.size != target.size:
            raise ValueError(
                f"tensor must have the shape of {name}, {target.shape}, not {values.shape}"
            )
        target[...] = values.reshape(target.shape)

    def push(self, x: Any) -> None:
        """Edits made through `read`'s view are on the device already, so this only checks `x`."""
        self.read(x)

    def load(self, release: Any = None, piece_bytes: int | None = None) -> CompiledGraph:
        """Allocates its memory now, and not at the first call.

        Returns the version itself. Weights are read where they lie, so the arguments have no
        effect.
        """
        self._current().load()
        return self

    upload = load

    def release(self) -> None:
        """Frees the memory that `load` allocated. The next call allocates it again."""
        self._version.release()
        self._arrays = _core.OutputArrays()

    @property
    def is_loaded(self) -> bool:
        """Whether its memory is allocated, by `load` or by a call."""
        return self._version.is_loaded()

    @property
    def scratch_bytes(self) -> int:
        """The size of the memory that intermediates take turns in."""
        return self._version.scratch_bytes


class CarriedLoop:
    """Runs `first` once and then `body` again and again, each on the values carried to it.

    Attributes:
        depth: How many runs a device would keep queued. It changes no result.
    """

    def __init__(self, first: CompiledGraph, body: CompiledGraph, depth: int = 2) -> None:
        wanted = "a version that Graph.compile returned"
        self.first: CompiledGraph = require("first", first, CompiledGraph, wanted)
        self.body: CompiledGraph = require("body", body, CompiledGraph, wanted)
        self.depth = integer("depth", depth, 1)
        self._loop = _core.CarriedLoop(first._current(), body._current())

    def start(self, /, *tensors: Any, **values: Any) -> None:
        """Runs `first` once, on these inputs and per-call values."""
        self._loop = _core.CarriedLoop(self.first._current(), self.body._current())
        self._loop.start(self.first._inputs(tensors), values)

    def steps(self, n: int) -> Iterator[int]:
        """Yields 0 to `n - 1`, each when that run of `body` is complete."""
        for step in range(integer("n", n)):
            self._loop.next(self.body._current())
            yield step

    def run(self, steps: int, /, *tensors: Any, **values: Any) -> Iterator[int]:
        """Calls `start` with the inputs and values, and returns the iterator of `steps(steps)`."""
        integer("steps", steps)
        self.start(*tensors, **values)
        return self.steps(steps)
