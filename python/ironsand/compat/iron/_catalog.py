"""From an operator of the C++ catalog to its Python class."""

from __future__ import annotations

import textwrap
from typing import Any

from ironsand import _core

from ._families import FAMILIES
from ._fields import Precision
from ._members import OperandMember, OperatorParam, PerCallMember
from ._operator import Operator


def _docstring(kind: _core.OperatorClass) -> str:
    """The summary, the operands, and a sentence for each field."""
    _, fields, operands, values = kind.declaration()
    lines = [f"{kind.summary}.", ""]
    lines.append("Operands, in order: " + ", ".join(f"{name} ({use})" for name, use in operands))
    if values:
        lines.append("Per-call values: " + ", ".join(values))
    for title, wanted in (("Params", False), ("Tunables", True)):
        lines += ["", f"{title}:"]
        for name, is_tunable, default, settable, sentence in fields:
            if is_tunable == wanted:
                shown = getattr(default, "__name__", repr(default))
                label = name if default is None else f"{name}={shown}"
                note = "" if settable else " The operator sets this itself."
                entry = f"    {label}: {sentence}{note}"
                lines += textwrap.wrap(entry, 92, subsequent_indent=" " * 8)
    return "\n".join(lines)


def builtin_class(name: str, module: str, base: type[Operator] | None = None) -> type[Operator]:
    """The class for the catalog's `name`. A `base` adds methods, and enumerations of fields."""
    kind = next(kind for kind in _core.catalog() if kind.name == name)
    family, fields, operands, values = kind.declaration()
    base = base or FAMILIES[family]
    body: dict[str, Any] = {
        **{
            field: OperatorParam(default, is_tunable=is_tunable, init=settable)
            for field, is_tunable, default, settable, _ in fields
        },
        **{operand: OperandMember(role) for operand, role in operands},
        **{value: PerCallMember() for value in values},
        "__module__": module,
        "__doc__": _docstring(kind),
        "_kind": kind,
        "_is_builtin": True,
    }
    body["_enums"] = base._enums | ({"precision": Precision} if "precision" in body else {})
    return type(name.rpartition(".")[2], (base,), body)
