"""What can be read of an operator: its declared members, its fields and its operands."""

from __future__ import annotations

import enum
from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from ironsand import _core

from ._devices import python_device
from ._fields import decode, encode
from ._members import Member, OperandMember, OperatorParam, PerCallMember
from ._operand import Operand


class Declaration(NamedTuple):
    """A class's members by name, those of its bases first."""

    params: dict[str, OperatorParam]
    tunables: dict[str, OperatorParam]
    operands: dict[str, OperandMember]
    per_calls: dict[str, PerCallMember]


class Described:
    """The base of `Operator` that the code behind users' operators relies on."""

    declaration: ClassVar[Declaration]
    """The class's `params`, `tunables`, `operands` and `per_calls`, each as a dict by name."""
    _kind: ClassVar[_core.OperatorClass]
    _is_builtin: ClassVar[bool] = False
    _family: ClassVar[str] = "Operator"
    _enums: ClassVar[dict[str, type[enum.Enum]]] = {}

    # While C++ asks a user's hook about an operator, there is only its description.
    _op: _core.Operator
    _pinned: frozenset[str] | None = None
    _hidden: frozenset[str] = frozenset()
    _numbers: Mapping[str, Any] | None = None
    _traced: Mapping[str, Any] = {}
    _default_sequence: Any = None

    @classmethod
    def _family_class(cls) -> type[Described]:
        """`Operator`, or the elementwise base class that this one derives from."""
        return next(base for base in cls.__mro__ if "_family" in vars(base))

    @classmethod
    def _encode(cls, fields: Mapping[str, Any]) -> dict[str, Any]:
        return encode(fields, any_type=not cls._is_builtin)

    @classmethod
    def _decode(cls, fields: Mapping[str, Any]) -> dict[str, Any]:
        decoded = {name: decode(value) for name, value in fields.items()}
        for name, sort in cls._enums.items():
            if decoded.get(name) is not None:
                decoded[name] = sort(decoded[name])
        return decoded

    @cached_property
    def _description(self) -> _core.Description:
        return self._op.describe()

    @cached_property
    def _fields(self) -> dict[str, Any]:
        return self._decode(self._description.fields)

    @cached_property
    def _operands(self) -> dict[str, Operand]:
        members = self.declaration.operands
        return {x[0]: Operand(self, members[x[0]], *x[1:]) for x in self._description.operands}

    def _read(self, member: Member) -> Any:
        if isinstance(member, OperandMember):
            return self._operands.get(member.name)
        if isinstance(member, PerCallMember):
            if self._numbers is None:
                return member
            return member.derive(self) if member.derive else self._numbers[member.name]
        if member.name in self._hidden:
            raise AttributeError(f"build() cannot read {member.name}; declare it with array=True")
        return self._fields[member.name]

    def _value_of(self, member: PerCallMember) -> Any:
        """In the sequence: a per-call value, traced if it varies."""
        self._numbers = self._traced
        try:
            return self._read(member)
        finally:
            self._numbers = None

    @property
    def name(self) -> str:
        """The name of the operator's class, as messages show it."""
        return type(self).__name__

    @property
    def dev(self) -> Any:
        """The device that the operator was resolved for."""
        return python_device(self._description.device)

    @property
    def buffers(self) -> tuple[Operand, ...]:
        """Every `Operand`, in the order in which a call passes them."""
        return tuple(self._operands.values())

    @property
    def inputs(self) -> tuple[Operand, ...]:
        """The operands that a call reads, in order."""
        return tuple(operand for operand in self.buffers if operand.fills)

    @property
    def outputs(self) -> tuple[Operand, ...]:
        """The operands that a call writes, in order."""
        return tuple(operand for operand in self.buffers if operand.drains)

    def __repr__(self) -> str:
        return self._description.text
