"""From a user's `build`, `sequence` and `kernel` to an `aie.iron` design."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from aie.iron import Buffer, Program, Runtime, TaskGroup, Worker, WorkerRuntimeBarrier
from aie.iron.controlflow import if_

from ._described import Described
from ._members import Member, PerCallMember
from ._operand import Operand


def _flat(length: int, dtype: Any) -> Any:
    ndarray: Any = np.ndarray
    of: Any = np.dtype
    return ndarray[(length,), of[dtype]]


class Rtp(tuple[Any, ...]):
    """The per-call values that one core reads. Pass it to that core's Worker."""

    values: tuple[PerCallMember, ...]

    def __new__(cls, values: Sequence[PerCallMember]) -> Rtp:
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
    """What `build` returns: the workers, and the `Rtp` of each that has one."""

    objects: Sequence[Any]
    rtps: Sequence[Rtp] = ()


class OperatorRuntime:
    """What `sequence` is given."""

    def task_group(self) -> Any:
        return TaskGroup()

    def finish(self, group: Any) -> None:
        group.finish()


def _bound_of(op: Described, operand: Operand) -> Any:
    """How many of the operand's elements the call uses, if that varies."""
    declared = op.declaration.per_calls
    dims = [dim for dim in operand._member.dims if operand._number(dim) is not None]
    for name, varies, length in op._description.values:
        bounded = declared[name].bounds
        if varies and any(dim is bounded for dim in dims[1:]):
            raise NotImplementedError(f"bounding an inner axis of {operand.name} is not built")
        if varies and dims and dims[0] is bounded:
            return op._value_of(declared[name]) * (operand.elements // length)
    return None


def default_sequence(op: Any) -> None:
    """Each lane moves one block of its operand; under a bound, lanes take objects in turn."""
    group, rounds_of_all = TaskGroup(), []
    transfers: list[tuple[Operand, dict[str, Any]]] = []
    for operand in op.buffers:
        if operand.fills and operand.drains:
            raise NotImplementedError(
                f"{operand.name} is an InOut, so {op.name} needs a sequence()"
            )
        unit, lanes = math.prod(operand.obj_shape), operand.lanes
        used = None if operand._member.replicate else _bound_of(op, operand)
        share = operand.elements // (1 if operand._member.replicate else lanes)
        if used is not None:
            unit = (op.extent_unit(operand.name) or 0) * math.prod(operand.shape[1:]) or unit
        if share % unit or (not operand._member.replicate and share * lanes != operand.elements):
            raise ValueError(f"{op!r}: {operand!r} is not whole objects of {unit} on {lanes} lanes")
        if used is not None:
            rounds_of_all.append((used - 1) // (lanes * unit) + 1)
        for lane in range(lanes):
            walk = {"offset": lane * share % operand.elements, "sizes": [share], "strides": [1]}
            if used is not None:
                walk = {"offset": lane * unit, "sizes": [rounds_of_all[-1], 1, unit]}
                walk["strides"] = [lanes * unit, unit, 1]
            transfers.append((operand, {"lane": lane, "wait": operand.drains, **walk}))

    def move() -> None:
        for operand, options in transfers:
            (operand.drain if operand.drains else operand.fill)(group=group, **options)
        group.finish()

    if not rounds_of_all:
        return move()
    with if_(rounds_of_all[0] > 0, hasElse=False):
        return move()


def _hidden_from_build(op: Described) -> frozenset[str]:
    named = [
        part.name
        for member in op.declaration.operands.values()
        for parts in (member.obj_shape, member.per, member.dtype, member.when)
        for part in (parts if isinstance(parts, (tuple, list)) else (parts,))
        if isinstance(part, Member)
    ]
    return frozenset(name for name, x in op.declaration.params.items() if not x.array) - {*named}


def design_of(op: Any) -> Any:
    defaults, op._numbers, op._hidden = op._numbers, None, _hidden_from_build(op)
    built = op.build()
    if not isinstance(built, Built):
        raise TypeError(f"{op.name}.build must return Built(workers, rtps)")
    for each in built.objects:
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
    roles = {i: role.__name__ for i, role in enumerate(contract.roles) if i not in bound}
    if sorted(roles.values()) != sorted(role for role, each in by_role.items() for _ in each):
        counts = {role: len(each) for role, each in by_role.items()}
        raise ValueError(f"{op.name} has {counts}, but its kernel takes {list(roles.values())}")
    kernel(
        *(bound[i] if i in bound else by_role[roles[i]].pop(0) for i in range(len(contract.roles)))
    )
