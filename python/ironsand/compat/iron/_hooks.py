"""What C++ calls to ask a user's operator class about one of its operators."""

from __future__ import annotations

import inspect
import math
from typing import Any

import numpy as np

from ironsand import _core

from ._described import Described
from ._devices import selected
from ._fields import encode
from ._members import is_computed


class Hooks:
    def __init__(self, cls: type[Described]) -> None:
        self.cls = cls
        # So that a profile which another process tuned can name these values.
        for name, member in cls.declaration.tunables.items():
            for value in member.domain if isinstance(member.domain, (tuple, list)) else ():
                encode({name: value}, any_type=True)

    @staticmethod
    def refusal_in(error: BaseException) -> str | None:
        """The message of an exception by which a hook may refuse a setting; None for any other."""
        if diagnostic := getattr(error, "diagnostic", None):
            return str(diagnostic.message)
        refuses = isinstance(error, (ValueError, AssertionError, NotImplementedError))
        return (str(error) or type(error).__name__) if refuses else None

    def _view(self, description: _core.Description) -> Any:
        op = object.__new__(self.cls)
        op._description = description
        op._numbers = {name: default for name, _, default in description.values}
        return op

    def derive(self, description: _core.Description) -> dict[str, Any]:
        op, computed = self._view(description), {}
        for name, member in self.cls.declaration.params.items():
            given = op._fields[name]
            rule = member.derive or (
                member.default if is_computed(member) and given is None else None
            )
            if rule is not None:
                op._fields[name] = computed[name] = rule(op)
                if given is not None and given != computed[name]:
                    raise ValueError(f"{op!r}: {name} must be {computed[name]!r}")
        return self.cls._encode(computed)

    def validate(self, description: _core.Description) -> None:
        self._view(description).validate()

    def compatible(self, description: _core.Description) -> None:
        self._view(description).compatible()

    def resolve(self, description: _core.Description) -> dict[str, Any]:
        op = self._view(description)
        resolved = op.resolve(op.dev)
        if resolved is op or not isinstance(resolved, self.cls):
            raise TypeError(f"{op.name}.resolve must return self.replace(...)")
        return self.cls._encode({name: resolved._fields[name] for name in op.declaration.tunables})

    def candidates(self, description: _core.Description, name: str) -> list[Any] | None:
        """None leaves them to C++."""
        op, cls = self._view(description), self.cls
        domain, start = cls.declaration.tunables[name].domain, op._fields[name]
        if domain is None:
            if isinstance(start, bool) or hasattr(cls._family_class(), name):
                return None
            domain = cls._enums.get(name, ())
        elif callable(domain) and not isinstance(domain, type):
            domain = domain(op, op.dev, start)
        return [cls._encode({name: value})[name] for value in domain]

    def tolerance(self, description: _core.Description) -> Any:
        return self._view(description).tolerance()

    def reference(
        self, description: _core.Description, arguments: list[Any], shapes: list[list[int]]
    ) -> None:
        """`shapes` are the operands' as the call's bounds cut them."""
        op = self._view(description)
        arrays = {
            operand.name: operand.logical_form(array)[(*map(slice, shape), ...)]
            for operand, array, shape in zip(op.buffers, arguments, shapes, strict=False)
        }
        op._numbers = dict(zip(op._numbers, arguments[len(shapes) :], strict=True))
        offered = {y.name: arrays[y.name] for y in op.outputs if not y.fills} | op._numbers
        named = inspect.signature(op.reference).parameters
        inputs = [arrays[x.name].copy() for x in op.inputs]
        results = op.reference(*inputs, **{k: v for k, v in offered.items() if k in named})
        if results is None and all(y.name in named and not y.fills for y in op.outputs):
            return
        results = results if isinstance(results, tuple) else (results,)
        sizes = [math.prod(arrays[y.name].shape) for y in op.outputs]
        if [0 if result is None else np.size(result) for result in results] != sizes:
            raise ValueError(f"the reference of {op!r} must return arrays of {sizes} elements")
        for y, result in zip(op.outputs, results, strict=True):
            arrays[y.name][...] = np.reshape(result, arrays[y.name].shape)

    def design(self, description: _core.Description, default: _core.DefaultSequence) -> Any:
        from ._build import design_of

        with selected(description.device):
            return design_of(self._view(description), default)

    def compute(self, description: _core.Description, lines: list[Any]) -> None:
        from ._build import call_kernel

        with selected(description.device):
            call_kernel(self._view(description), lines)
