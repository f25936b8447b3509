"""From a user's `build`, `sequence` and `kernel` to an `aie.iron` design."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from aie.iron import Buffer, Program, Runtime, TaskGroup, Worker, WorkerRuntimeBarrier
from ironsand import _core

from ._arguments import items
from ._described import Described
from ._members import Member, PerCallMember


def _flat(length: int, dtype: Any) -> Any:
    ndarray: Any = np.ndarray
    of: Any = np.dtype
    return ndarray[(length,), of[dtype]]


class Rtp(tuple[Any, ...]):
    """The per-call values that one core reads as runtime parameters.

    Pass it to that core's `Worker`, and list it in `Built`. Its `values` are the operator's
    `per_call` members that it carries.
    """

    values: tuple[PerCallMember, ...]

    def __new__(cls, values: Sequence[PerCallMember]) -> Rtp:
        values = items("values", values, "a list of the operator's per_call values")
        if not all(isinstance(value, PerCallMember) for value in values):
            raise TypeError("an Rtp holds the operator's per_call values")
        words = Buffer(_flat(max(len(values), 1), np.int32), use_write_rtp=True)
        rtp = super().__new__(cls, (WorkerRuntimeBarrier(), words))
        rtp.values = tuple(values)
        return rtp

    def read(self) -> dict[PerCallMember, Any]:
        """In the core: waits for the call, and gives each value."""
        barrier, words = self
        barrier.wait_for_value(1)
        numbers = {value: words[index] for index, value in enumerate(self.values)}
        barrier.release_with_value(1)
        return numbers


class Built(NamedTuple):
    """What an operator's `build` returns: the workers as `objects`, and each `Rtp` in `rtps`."""

    objects: Sequence[Any]
    rtps: Sequence[Rtp] = ()


class OperatorRuntime:
    """What `sequence` is given."""

    def task_group(self) -> Any:
        return TaskGroup()

    def finish(self, group: Any) -> None:
        group.finish()


def default_sequence(op: Any) -> None:
    """Tells the library's default sequence which fifos carry each operand."""
    if op._default_sequence is None:
        raise TypeError(f"{op.name}.sequence runs only while the operator is being compiled")
    lanes = [
        (
            [end._core for end in operand._bound_ends()],
            bool(operand._member.replicate),
            math.prod(operand.obj_shape),
            op.extent_unit(operand.name) or None,
        )
        for operand in op.buffers
    ]
    op._default_sequence(lanes)


def _hidden_from_build(op: Described) -> frozenset[str]:
    named = [
        part.name
        for member in op.declaration.operands.values()
        for parts in (member.obj_shape, member.per, member.dtype, member.when)
        for part in (parts if isinstance(parts, (tuple, list)) else (parts,))
        if isinstance(part, Member)
    ]
    return frozenset(name for name, x in op.declaration.params.items() if not x.array) - {*named}


def design_of(op: Any, default: _core.DefaultSequence) -> Any:
    defaults, op._numbers, op._hidden = op._numbers, None, _hidden_from_build(op)
    built = op.build()
    if not isinstance(built, Built):
        raise TypeError(f"{op.name}.build must return Built(workers, rtps)")
    for each in items("Built's objects", built.objects, "a list of workers"):
        if not isinstance(each, Worker):
            raise NotImplementedError(f"a {type(each).__name__} among Built's objects is not built")

    def sequence(*arguments: Any) -> None:
        for operand, argument in zip(op.buffers, arguments, strict=False):
            operand._host = argument
        given = zip(op._description.values, arguments[len(op.buffers) :], strict=True)
        op._traced = {
            name: value if varies else defaults[name] for (name, varies, _), value in given
        }
        op._hidden = frozenset()
        traced = [getattr(argument, "op", argument) for argument in arguments]
        op._default_sequence = functools.partial(default.trace, traced)
        for rtp in built.rtps:
            barrier, words = rtp
            for index, value in enumerate(rtp.values):
                words[index] = op._value_of(value)
            barrier.set(1)
        op.sequence(OperatorRuntime())

    types = [_flat(operand.elements, operand.dtype) for operand in op.buffers]
    runtime = Runtime(sequence, types + [np.int32] * len(defaults))
    return Program(op.dev, runtime, list(built.objects)).resolve_program()._core


def call_kernel(op: Any, lines: list[Any]) -> None:
    """Traces the call that an elementwise operator's core makes on a line of each operand."""
    kernel = op.kernel()
    contract = getattr(kernel, "contract", None)
    if contract is None:
        kernel(*lines, *op.scalars())
        return
    if contract.setup is not None:
        contract.setup()()
    by_role: dict[str, list[Any]] = {"In": [], "Out": [], "Param": list(op.scalars())}
    for operand, line in zip(op.buffers, lines, strict=True):
        by_role["Out" if operand.drains else "In"].append(line)
    bound = dict(contract.parameter_bindings)
    if len(by_role["Param"]) == sum(role.__name__ == "Param" for role in contract.roles):
        bound = {}  # The operator gives every scalar itself.
    roles = {i: role.__name__ for i, role in enumerate(contract.roles) if i not in bound}
    if sorted(roles.values()) != sorted(role for role, each in by_role.items() for _ in each):
        counts = {role: len(each) for role, each in by_role.items()}
        raise ValueError(f"{op.name} has {counts}, but its kernel takes {list(roles.values())}")
    kernel(
        *(bound[i] if i in bound else by_role[roles[i]].pop(0) for i in range(len(contract.roles)))
    )
