"""Draws inputs for an operator, runs it, judges what it wrote, and reports its predicted time."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from ml_dtypes import bfloat16

import aie.utils
from aie.utils.benchmark import run_iters
from aie.utils.verify import Tolerance, Verdict
from iron._arguments import integer, items, keywords, real, require, require_callable
from iron._operand import Operand
from iron._operator import Operator

__all__ = ["Case", "Testing", "Vectors", "run_test", "time_call", "vectors"]

Record = Callable[[str, float], object]


@dataclasses.dataclass(frozen=True)
class Case:
    """One operator to test. The flags mean something only to the suite that selects cases.

    Attributes:
        kwargs: The fields of the operator.
        extensive: Marks a case for long runs of the suite.
        id: The name of its test. By default, one is made of the fields.
        bench: Marks a case that is also timed.
        lower: A further flag by which a suite can select the case.
    """

    kwargs: dict[str, Any] = dataclasses.field(default_factory=dict)
    extensive: bool = False
    id: str | None = None
    bench: bool = False
    lower: bool = False

    @property
    def label(self) -> str:
        """The name of its test: `id`, or else one made of the fields."""
        return self.id or "-".join(f"{name}_{value}" for name, value in self.kwargs.items())


@dataclasses.dataclass(frozen=True)
class Testing:
    """What an operator's class declares as its `test`.

    `cases` has `Case`s and functions from the class and a device to more, or is one such function.
    `draw` takes an operator, and gives keywords for `vectors`.
    """

    __test__ = False  # Its name would make pytest collect it.

    cases: Any
    draw: Callable[[Any], dict[str, Any]] | None = None

    def resolve(self, cls: type, dev: Any) -> list[Case]:
        """Returns every `Case` for the operator class `cls` on the device `dev`."""
        entries = [self.cases] if callable(self.cases) else self.cases
        return [case for x in entries for case in (x(cls, dev) if callable(x) else [x])]


@dataclasses.dataclass
class Vectors:
    """An operator's `inputs` and its reference's `outputs`, each a dict of arrays by operand.

    Indexing it by a name finds either.
    """

    inputs: dict[str, Any]
    outputs: dict[str, Any]

    def __getitem__(self, name: str) -> Any:
        return (self.outputs | self.inputs)[name]


def _input_names(op: Operator, label: str, operands: Iterable[Operand]) -> list[str]:
    names = []
    for operand in items(label, operands, "a list of the operator's inputs"):
        require(f"each of {label}", operand, Operand, "an input of the operator, such as op.x")
        if operand.name not in (x.name for x in op.inputs):
            raise ValueError(f"{label} names {operand.name}, which is no input of {op.name}")
        names.append(operand.name)
    return names


def vectors(
    op: Operator,
    *,
    seed: int = 42,
    scale: float = 4.0,
    normal: Iterable[Operand] = (),
    centered: Iterable[Operand] = (),
    given: Mapping[Operand, Any] | None = None,
) -> Vectors:
    """Seeded inputs, drawn in order and uniformly from 0 to `scale`, and the reference's outputs.

    Inputs in `normal` have a deviation of `scale` instead, and those in `centered` are moved down
    by half of it. `given` holds an input's own array, or another shape in which to draw it.
    """
    require("op", op, Operator, "an operator")
    require("given", given, Mapping | None, "a dict whose keys are inputs of the operator")
    rng, scale = np.random.default_rng(integer("seed", seed, 0)), real("scale", scale)
    normals, shifted = _input_names(op, "normal", normal), _input_names(op, "centered", centered)
    own = dict(
        zip(_input_names(op, "given", list(given or {})), (given or {}).values(), strict=True)
    )
    inputs = {}
    for x in op.inputs:
        wanted = own.get(x.name, x.logical_shape)
        if isinstance(wanted, np.ndarray):
            inputs[x.name] = wanted
            continue
        # Bytes in another shape than the operand's stand for the weights before they are packed.
        is_unpacked = x.dtype == np.uint8 and len(wanted) > len(x.shape)
        dtype = np.dtype(bfloat16 if x.coded or is_unpacked else x.dtype)
        if dtype.kind in "iub":
            inputs[x.name] = rng.integers(int(scale) + 1, size=wanted).astype(dtype)
            continue
        drawn = rng.standard_normal(wanted) if x.name in normals else rng.random(wanted)
        values = (scale * drawn).astype(dtype)
        if x.name in shifted:
            values = (values.astype(np.float32) - scale / 2).astype(dtype)
        inputs[x.name] = values
    results = op.reference(*inputs.values())
    outputs = results if isinstance(results, tuple) else (results,)
    return Vectors(inputs, {y.name: result for y, result in zip(op.outputs, outputs, strict=True)})


def time_call(
    fn: Callable[..., Any],
    *args: Any,
    bytes_moved: int = 0,
    ops: float = 0.0,
    warmup: int = 0,
    iters: int = 20,
    record: Record | None = None,
    **kwargs: Any,
) -> None:
    """Calls `fn`, and gives `record` its predicted "Latency" and "Latency MAD" in microseconds.

    With `bytes_moved` it also gives a "Bandwidth" in GB/s, and with `ops` a "Throughput" in GOP/s.
    """
    require_callable("fn", fn)
    times = run_iters(fn, *args, warmup=warmup, iters=iters, **kwargs).npu
    if times is None:
        raise RuntimeError(f"{fn!r} gives no npu_time")
    figures = {"Latency": times.median_us, "Latency MAD": times.mad_us}
    for name, amount in (("Bandwidth", bytes_moved), ("Throughput", ops)):
        if amount:
            figures[name] = amount / times.median_us / 1e3
    for name, figure in figures.items():
        if record is not None:
            record(name, figure)


def run_test(
    operator: Operator,
    inputs: Vectors | Mapping[str, Any],
    outputs: Mapping[str, Any] | None = None,
    *,
    tolerance: Tolerance,
    timed_iters: int = 20,
    record: Record | None = None,
) -> dict[str, Verdict]:
    """Runs `operator`, and returns the verdict of each output that is outside `tolerance`.

    `outputs` are by default the reference's. With `record`, the call is then timed by `time_call`.
    """
    require("operator", operator, Operator, "an operator")
    if isinstance(inputs, Vectors):
        outputs, inputs = inputs.outputs, inputs.inputs
    wanted = [x.name for x in operator.inputs]
    if keywords("inputs", inputs).keys() != set(wanted):
        raise ValueError(f"{operator.name} takes the inputs {wanted}, not {list(inputs)}")
    tensors = {}
    for x in operator.buffers:
        array = np.array(x.device_form(inputs[x.name])) if x.fills else np.zeros(x.shape, x.dtype)
        tensors[x.name] = aie.utils.DEFAULT_TENSOR_CLASS(array, dtype=array.dtype)
    operator(*tensors.values())
    written = {y.name: tensors[y.name].numpy() for y in operator.outputs}
    verdicts = operator.judge(inputs, written, tolerance, outputs)
    if record is not None:
        moved = sum(x.nbytes for x in operator.buffers)
        time_call(
            operator,
            *tensors.values(),
            bytes_moved=moved,
            ops=operator.ops(),
            iters=timed_iters,
            record=record,
        )
    return {name: verdict for name, verdict in verdicts.items() if not verdict}
