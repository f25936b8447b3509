"""`ironsand.watch`: what went through a design, and who wrote each element of its results."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ironsand import _core
from ironsand._notebook import framed


@dataclass(frozen=True, repr=False)
class Origin:
    """Where one element of a host tensor came from. What does not apply to its `kind` is None.

    Attributes:
        kind: One of "store", "kernel", "unwritten", "argument", "initial_value", "padding",
            "not_drained" and "unknown".
        call: The call during which it was written, counted from 0 among those that were watched.
        worker: The name of the worker that wrote it.
        tile: The column and the row of that worker.
        fifo: The fifo into whose object it was written.
        buffer: The buffer into which it was written, if not into a fifo.
        object: The position of that object in `Run.fifo`.
        index: Its flat index in the object, the buffer or the argument.
        file: The source file of the store or the kernel call.
        line: The line of the store or the kernel call.
        kernel: The name of the kernel that wrote it.
        inputs: The objects that the worker held at that moment, each as (fifo, object).
        path: The fifos that carried it to the host, in order.
    """

    kind: str
    call: int
    worker: str | None
    tile: tuple[int, int] | None
    fifo: str | None
    buffer: str | None
    object: int | None
    index: int | None
    file: str | None
    line: int | None
    kernel: str | None
    inputs: list[tuple[str, int]]
    path: list[str]
    _text: str = field(compare=False)

    def __repr__(self) -> str:
        return self._text


def _origin(found: _core.Origin) -> Origin:
    file, line = (found.where.file, found.where.line) if found.where.line else (None, None)
    place = found.worker, found.tile, found.fifo, found.buffer, found.object, found.index
    rest = found.kernel, found.inputs, found.path, found.text
    return Origin(found.kind, found.call, *place, file, line, *rest)


class Explanation(str):
    """A few lines of text on what the wrong elements share. The attributes hold the same as data.

    Attributes:
        wrong: How many elements are wrong.
        patterns: Any of "one_core", "one_object", "tail", "never_written", "previous_call" and
            "reordered".
        first: The flat index of the first wrong element.
        origin: Where that element came from.
    """

    wrong: int
    patterns: list[str]
    first: int | None
    origin: Origin | None

    def __repr__(self) -> str:
        return str(self)


class Bottleneck(str):
    """A sentence on what bounds a call's predicted time, and on what would help.

    Attributes:
        cause: One of "dispatch", "ddr", "stream", "core", "sequence", "shallow_fifo" and
            "deadlock".
    """

    cause: str


@dataclass(frozen=True)
class Step:
    """One step of a graph that ran under a watch, with copies of its operands.

    Attributes:
        graph: The name of the graph.
        index: The step's position among the graph's steps.
        op: The operator with its fields, as text.
        layer: The part of the model that it belongs to, going by the names of weights. It may be
            empty.
        file: The source file that recorded the step.
        line: The line that recorded the step.
        inputs: What the step read, as an array for each operand.
        outputs: What the step wrote, as an array for each operand.
    """

    graph: str
    index: int
    op: str
    layer: str
    file: str | None
    line: int | None
    inputs: list[NDArray[Any]] = field(repr=False)
    outputs: list[NDArray[Any]] = field(repr=False)


def _memory_of(tensor: ArrayLike) -> NDArray[Any]:
    array = np.asarray(tensor)
    if array.dtype.kind in "OSU":
        raise TypeError(f"a tensor that a design was given is needed, not {type(tensor).__name__}")
    if not array.flags.c_contiguous:
        _core.reject("this view has gaps; pass the tensor that the design was given")
    return array


def _name_of(named: object) -> str:
    name = getattr(named, "name", named)
    if not isinstance(name, str):
        raise TypeError(f"a fifo or a buffer goes by its name, and {named!r} is none")
    return name


class Run:
    """What `watch` has seen. All of it stays readable after a deadlock or a crash."""

    def __init__(self, watch: _core.Watch) -> None:
        self._watch = watch

    def __enter__(self) -> Run:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        """Ends the watch, as leaving its `with` does. Later calls run at full speed."""
        self._watch.stop()

    def fifo(self, name: str) -> NDArray[Any]:
        """The objects that were released into a fifo, in order, along a new first axis.

        Those of a fill or a link are as its DMA sent them. Fifos with one name and type count as
        one, whichever design they are in.
        """
        return self._watch.fifo(_name_of(name))

    def dropped(self, name: str) -> int:
        """How many of its first objects `fifo` leaves out, because `max_bytes` was reached."""
        return self._watch.dropped(_name_of(name))

    def buffer(self, name: str) -> NDArray[Any]:
        """A copy of what the buffer held when the latest call that has it ended."""
        return self._watch.buffer(_name_of(name))

    @property
    def steps(self) -> list[Step]:
        """The steps of graphs, in the order in which they ran."""
        return [
            Step(
                *(step.graph, step.index, step.op, step.layer),
                *(step.where.file or None, step.where.line or None),
                *(step.inputs, step.outputs),
            )
            for step in self._watch.steps()
        ]

    @property
    def findings(self) -> list[_core.Diagnostic]:
        """Warnings and errors, each with `kind`, `file`, `line`, `message`, `notes`, `is_error`."""
        return self._watch.findings()

    def origin(self, tensor: ArrayLike, index: int | tuple[int, ...]) -> Origin:
        """Follows an element back through transfers and links to whoever wrote it.

        `tensor` is one that a watched call was given, and not a copy. `index` is flat, or has one
        entry for each dimension.
        """
        array = _memory_of(tensor)
        indices, shape = (index, array.shape) if isinstance(index, tuple) else ((index,), None)
        sizes = (array.size,) if shape is None else shape
        pairs = [(operator.index(i), size) for i, size in zip(indices, sizes, strict=False)]
        if len(indices) != len(sizes) or not all(-size <= i < size for i, size in pairs):
            raise IndexError(f"there is no element {index} in a tensor of shape {array.shape}")
        flat = 0
        for i, size in pairs:
            flat = flat * size + i % size
        return _origin(self._watch.origin(array, flat))

    def explain(self, actual: ArrayLike, expected: ArrayLike, tolerance: Any = None) -> Explanation:
        """Says what the wrong elements of `actual` share, and gives the origin of the first.

        `tolerance` is an `aie.utils.verify.Tolerance`, and by default that of the dtype.
        """
        found = self._watch.explain(_memory_of(actual), np.asarray(expected), tolerance)
        result = Explanation(found.text)
        result.wrong, result.patterns, result.first = found.wrong, found.patterns, found.first
        result.origin = None if found.origin is None else _origin(found.origin)
        return result

    @property
    def npu_time(self) -> int:
        """The predicted nanoseconds of all the calls that finished, together."""
        return round(self._watch.predicted_nanoseconds())

    @property
    def bottleneck(self) -> Bottleneck:
        """What limits the predicted speed of the latest call, and what would help."""
        sentence, cause = self._watch.bottleneck()
        result = Bottleneck(sentence)
        result.cause = cause
        return result

    def report(self, path: str | os.PathLike[str]) -> None:
        """Writes the page of `ironsand run --report`, with the objects that were kept."""
        self._watch.write_report(os.fspath(path))

    def _repr_html_(self) -> str:
        return framed(self._watch.report(), 900)


def watch(
    *, sanitize: bool = False, fifos: Iterable[str] | None = None, max_bytes: int | None = None
) -> Run:
    """Looks inside every call of a design or graph, on any thread, until its `with` ends.

    With `sanitize`, a sanitized copy of each design runs in its place, and starts from a load.
    `fifos` names those whose objects are kept; by default all are. Past `max_bytes`, by default
    256 MiB, the oldest objects and steps are dropped with a warning. With 0, only findings, buffers
    and times are kept.
    """
    chosen = [fifos] if isinstance(fifos, str) else fifos
    names = None if chosen is None else [_name_of(name) for name in chosen]
    limit = None if max_bytes is None else min(operator.index(max_bytes), 2**63 - 1)
    return Run(_core.Watch(bool(sanitize), names, limit))
