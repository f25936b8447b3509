"""From the body of a user's operator class to its C++ class."""

from __future__ import annotations

import enum
import inspect
from typing import Any

from ironsand import _core

from ._arguments import dtype_of, integer
from ._described import Described
from ._hooks import Hooks
from ._members import REQUIRED, Member, OperandMember, OperatorParam, Select, is_computed

_DESIGN_HOOKS = ("validate", "compatible", "resolve", "build", "sequence", "kernel", "scalars")
_USES = ("In", "Out", "InOut")


def _annotation(cls: type, name: str) -> Any:
    found = (inspect.get_annotations(base).get(name) for base in cls.__mro__)
    return next((annotation for annotation in found if annotation is not None), None)


def _check_body(cls: type[Described]) -> None:
    annotations = inspect.get_annotations(cls)
    for name, annotation in annotations.items():
        if not isinstance(vars(cls).get(name), OperatorParam) and "ClassVar" not in str(annotation):
            raise TypeError(f"{cls.__name__}.{name} is annotated, so make it a param or a ClassVar")
    for name, value in vars(cls).items():
        inherited = getattr(super(cls, cls), name, REQUIRED)
        if isinstance(value, OperatorParam) and name not in annotations:
            raise TypeError(f"the param {cls.__name__}.{name} needs a type annotation")
        hides = isinstance(value, Member) or isinstance(inherited, Member)
        if hides and inherited is not REQUIRED and type(value) is not type(inherited):
            raise TypeError(f"{cls.__name__}.{name} hides an attribute of its base class")


def _field(cls: type[Described], member: OperatorParam) -> tuple[str, bool, Any, bool, bool]:
    is_open = member.default is REQUIRED or is_computed(member)
    default = None if is_open else cls._encode({"": member.default})[""]
    may_be_none = "None" in str(_annotation(cls, member.name)) or member.default is None
    optional = not member.is_tunable and (may_be_none or is_computed(member) or bool(member.derive))
    return (member.name, member.is_tunable, default, optional, member.init)


def _extent(operand: OperandMember, dim: Any) -> Any:
    if isinstance(dim, Select):
        return (dim.flag.name, _extent(operand, dim.if_true), _extent(operand, dim.if_false))
    if not isinstance(dim, Member):
        return integer(f"a dimension of {operand.name}", dim)
    if not isinstance(dim, OperatorParam) or dim.is_tunable:
        raise TypeError(f"a dimension of {operand.name} is a param or an integer, not {dim!r}")
    return dim.name


def _operand(member: OperandMember) -> Any:
    dims = [_extent(member, dim) for dim in member.dims]
    fixed = (
        None
        if isinstance(member.dtype, Member)
        else dtype_of(f"{member.name}'s dtype", member.dtype)
    )
    names = (
        x.name if isinstance(x, Member) else "" for x in (member.dtype, member.when, member.like)
    )
    flag = member.coded.name if isinstance(member.coded, Member) else ""
    coding = (flag, _extent(member, member.capacity)) if member.coded else None
    return (member.name, _USES.index(member.role), dims, fixed, *names, coding)


def kind_of(cls: type[Described]) -> _core.OperatorClass:
    _check_body(cls)
    base = getattr(cls, "_kind", None)
    if base is not None and cls._is_builtin:
        for name, value in vars(cls).items():
            if isinstance(value, Member) or name in (*_DESIGN_HOOKS, "reference", "tolerance"):
                raise NotImplementedError(
                    f"changing {name} of the built-in {base.name} is not built; "
                    f"subclass iron.common.{cls._family} instead"
                )
        renamed: _core.OperatorClass = base.renamed(cls.__name__)
        return renamed

    def own(members: dict[str, Any]) -> list[Any]:
        family = cls._family_class()
        return [each for name, each in members.items() if getattr(family, name, None) is not each]

    declared = cls.declaration
    cls._enums = {}
    for name, member in declared.params.items():
        for sort in (_annotation(cls, name), type(member.default)):
            if isinstance(sort, type) and issubclass(sort, enum.Enum):
                cls._enums[name] = sort
    given = [value for value in own(declared.per_calls) if value.derive is None]
    return _core.user_operator(
        cls.__name__,
        cls._family,
        Hooks(cls),
        [_field(cls, member) for member in own(declared.params)],
        [_operand(member) for member in own(declared.operands)],
        [(value.name, value.bounds.name if value.bounds else "") for value in given],
        getattr(cls, "tile_cap", 0),
        base,
    )
