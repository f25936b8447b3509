"""The base class of every operator, built in or the user's."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from ironsand import _core

from ._arguments import integer, items, keywords, require, wrong
from ._declare import kind_of
from ._described import Declaration, Described
from ._devices import core_device
from ._fields import Unresolvable
from ._handle import Handle, is_tensor, unwrap
from ._members import OperandMember, OperatorParam, PerCallMember

if TYPE_CHECKING:
    from aie.utils.verify import Tolerance, Verdict

_Op = TypeVar("_Op", bound="Operator")
_CLASSES: list[type[Operator]] = []


def class_of(kind: _core.OperatorClass) -> type[Operator]:
    return next(cls for cls in _CLASSES if cls._kind.is_a(kind) and kind.is_a(cls._kind))


def declared_kinds() -> list[_core.OperatorClass]:
    """The built-in classes, and then the users' from the newest."""
    return _core.catalog() + [cls._kind for cls in reversed(_CLASSES)]


def _members(cls: type, sort: type) -> dict[str, Any]:
    merged = {name: value for base in reversed(cls.__mro__) for name, value in vars(base).items()}
    return {name: value for name, value in merged.items() if isinstance(value, sort)}


class Operator(Described):
    """A design with a shape rule, tunables, a host reference and a tolerance.

    `Op.step(...)` records one in a graph. `Op(**fields)` makes one, which can be called on device
    tensors. A subclass declares its members and defines `build`, `reference` and `tolerance`.
    """

    def __init_subclass__(cls, *, abstract: bool = False, **options: Any) -> None:
        if "image" in options:
            raise NotImplementedError("a prebuilt image cannot run on a virtual NPU")
        super().__init_subclass__(**options)
        params = _members(cls, OperatorParam)
        tunables = {name: member for name, member in params.items() if member.is_tunable}
        operands, per_calls = _members(cls, OperandMember), _members(cls, PerCallMember)
        cls.declaration = Declaration(params, tunables, operands, per_calls)
        if abstract:
            return
        if "_kind" not in vars(cls):
            cls._kind = kind_of(cls)
        _CLASSES.append(cls)

    def __init__(self, /, *, trace: Any = None, pinned: Any = None, **fields: Any) -> None:
        if trace is not None:
            raise NotImplementedError(
                "trace= on an operator is not built; use ironsand run --trace"
            )
        self._op = _core.Operator(self._concrete_kind(), self._encode(fields))
        if pinned is not None:
            self._pinned = frozenset(map(str, items("pinned", pinned, "a list of tunables' names")))
            for name in sorted(self._pinned - self.declaration.tunables.keys()):
                raise TypeError(f"{self.name} has no tunable {name!r} to pin")

    @classmethod
    def _concrete_kind(cls) -> _core.OperatorClass:
        if "_kind" not in vars(cls):
            raise TypeError(f"{cls.__name__} is a base class; use a subclass of it")
        return cls._kind

    @staticmethod
    def _wrap(op: _core.Operator) -> Any:
        wrapped = object.__new__(class_of(op.kind))
        wrapped._op = op
        return wrapped

    @property
    def pinned(self) -> frozenset[str]:
        """The tunables that the tuner leaves alone: by default, those that were given."""
        if self._pinned is not None:
            return self._pinned
        given = self._op.given() if "_op" in vars(self) else {}
        return frozenset(given.keys() & self.declaration.tunables.keys())

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._fields == other._fields

    def __hash__(self) -> int:
        return hash(repr(self))

    def replace(self: _Op, /, **changes: Any) -> _Op:
        """A copy with other fields. Derived params are computed again."""
        if "_op" in vars(self):
            replaced: _Op = self._wrap(self._op.replace(self._encode(changes)))
            given = {name for name, value in changes.items() if value is not None}
            kept = self.pinned - changes.keys()
            replaced._pinned = kept | (given & self.declaration.tunables.keys())
            return replaced
        for name in changes.keys() - self._fields.keys():
            raise TypeError(f"{self.name} has no field {name!r}")
        draft = object.__new__(type(self))
        vars(draft).update(vars(self), _fields={**self._fields, **changes})
        return draft

    def resolved(self: _Op, dev: Any = None) -> _Op:
        """A copy with every tunable filled and checked, by default for the current device."""
        if "_op" not in vars(self) or (dev is None and self._op.is_resolved):
            return self
        resolved: _Op = self._wrap(self._op.resolved(core_device(dev)))
        resolved._pinned = self._pinned
        return resolved

    def layout(self: _Op) -> _Op:
        """Returns the resolved copy of the operator, which is the one that `build` runs on."""
        return self.resolved()

    def validate(self) -> None:
        """Raises ValueError for params that make no sense."""

    def compatible(self) -> None:
        """Raises ValueError for tunables that do not suit the params."""

    def resolve(self: _Op, dev: Any) -> _Op:
        """Returns `self.replace(...)`, with every open tunable filled."""
        return self.resolved(dev) if self._is_builtin else self.replace()

    def resolve_columns(
        self,
        dev: Any,
        given: int | None,
        num_channels: int = 1,
        *,
        fits: Callable[[int], bool] | None = None,
    ) -> int:
        """Checks `given` against the shims' channels, or picks the most columns that `fits`."""
        if not hasattr(dev, "cols"):
            raise wrong("dev", dev, "a device of aie.iron.device")
        given = None if given is None else integer("given", given)
        num_channels = integer("num_channels", num_channels, 1)
        declared = self.declaration.operands
        lanes = [each for each in self.buffers if declared[each.name].per is not None]
        streams = max(sum(x.fills for x in lanes), sum(x.drains for x in lanes), 1) * num_channels
        shared = sum(x.fills for x in self.buffers if x not in lanes)
        most = min(dev.cols, (2 * dev.cols - shared) // streams)
        if (given or 1) > most:
            raise Unresolvable(f"{self!r}: the shims' channels serve at most {most} columns")
        return given or next((n for n in range(most, 0, -1) if fits is None or fits(n)), 1)

    def build(self) -> Any:
        """Makes the fifos and workers, and returns `Built(workers, rtps)`."""
        raise NotImplementedError(f"{self.name} defines no build() in Python")

    def sequence(self, rt: Any) -> None:
        """Fills and drains the operands. By default, each lane moves one block."""
        from ._build import default_sequence

        default_sequence(self)

    def extent_unit(self, operand: str) -> int | None:
        """Under a bound, how many leading rows a lane takes at a time. By default, one object."""
        return None

    def reference(self, /, *inputs: Any, **values: Any) -> Any:
        """The result on the host: an array, or a tuple for several outputs."""
        if not self._is_builtin:
            raise NotImplementedError(f"{self.name} defines no reference()")
        for operand in self.inputs[len(inputs) :]:
            inputs += (values.pop(operand.name),) if operand.name in values else ()
        outputs = self._op.reference(inputs, values)
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    def tolerance(self) -> Tolerance | None:
        """How far the device may be from the reference."""
        if not self._is_builtin:
            return None
        return cast("Tolerance | None", self._op.tolerance())

    def ops(self) -> int:
        """How many arithmetic operations a call makes."""
        return self._op.operations()

    def judge(
        self,
        inputs: Mapping[str, Any],
        written: Mapping[str, Any],
        tolerance: Tolerance | None,
        expected: Mapping[str, Any] | None = None,
    ) -> dict[str, Verdict]:
        """Compares what a call wrote with the reference, by operand name."""
        from aie.utils.verify import Tolerance, compare

        require("tolerance", tolerance, Tolerance | None, "a Tolerance")
        if missing := [x.name for x in self.inputs if x.name not in keywords("inputs", inputs)]:
            raise ValueError(f"inputs must have {missing}, but has only {list(inputs)}")
        outputs = {y.name for y in self.outputs}
        known = outputs if expected is None else keywords("expected", expected).keys()
        if unknown := keywords("written", written).keys() - known:
            raise ValueError(f"written must have only {sorted(known)}, not {sorted(unknown)}")

        given = [np.reshape(x.logical_form(inputs[x.name]), x.logical_shape) for x in self.inputs]
        if expected is None:
            results = self.reference(*given)
            results = results if isinstance(results, tuple) else (results,)
            expected = {y.name: result for y, result in zip(self.outputs, results, strict=True)}
        bound = np.ravel(tolerance.bound(*given)) if tolerance and tolerance.bound else None
        return {
            name: compare(np.ravel(actual), np.ravel(expected[name]), tolerance, bound=bound)
            for name, actual in written.items()
        }

    @classmethod
    def step(cls, /, *operands: Any, **given: Any) -> Any:
        """Inside a graph's body: records this operator on the given inputs, and returns its
        outputs.

        The shapes of the inputs give most fields. Keywords give the others, and any per-call
        values.

        If destinations follow the inputs, the step writes to those and returns None.
        """
        return cls._record(cls._concrete_kind(), operands, given)

    @classmethod
    def _record(cls, what: Any, operands: tuple[Any, ...], given: Mapping[str, Any]) -> Any:
        if not _core.is_recording():
            raise TypeError(f"{cls.__name__}'s step belongs inside a graph's body")
        named = {name: unwrap(x) if is_tensor(x) else x for name, x in given.items()}
        handles = [unwrap(operand) for operand in operands]
        written, has_destinations = _core.step(what, handles, cls._encode(named))
        if has_destinations:
            return None
        return Handle(written[0]) if len(written) == 1 else tuple(map(Handle, written))

    @cached_property
    def _loaded(self) -> dict[frozenset[str], _core.LoadedOperator]:
        return {}

    def _load(self, varying: frozenset[str]) -> _core.LoadedOperator:
        if varying not in self._loaded:
            self._loaded[varying] = _core.LoadedOperator(self._op.with_varying(set(varying)))
        return self._loaded[varying]

    def compile(self: _Op) -> _Op:
        """Builds now what the first call would."""
        self._load(frozenset())
        return self

    def __call__(self, /, *operands: Any, **values: Any) -> Any:
        """In a body, records a step. Elsewhere, runs on a device tensor for each operand.

        A run returns a result whose `npu_time` is its predicted nanoseconds.
        """
        from aie.utils.hostruntime.hostruntime import KernelResult

        if _core.is_recording():
            return self._record(self._op, operands, values)
        for operand in operands:
            if not hasattr(operand, "numpy"):
                raise TypeError(
                    f"{self.name} takes device tensors (aie.utils.DEFAULT_TENSOR_CLASS), "
                    f"not {type(operand).__name__}"
                )
        arrays = [operand.numpy() for operand in operands]
        for array, slot in zip(arrays, self.buffers, strict=False):
            if slot.drains and not (array.flags.c_contiguous and array.flags.writeable):
                raise ValueError(f"{self.name}'s {slot.name} must be contiguous and writable")
        return KernelResult(self._load(frozenset(values)).call(arrays, values))
