"""From an operator of the C++ catalog to its Python class."""

from __future__ import annotations

import textwrap
from typing import Any

from ironsand import _core

from ._families import FAMILIES
from ._fields import Precision
from ._members import OperandMember, OperatorParam, PerCallMember
from ._operand_help import sentences_for
from ._operator import Operator


def _docstring(kind: _core.OperatorClass) -> str:
    """The summary, and a sentence for each operand, per-call value and field."""
    family, fields, operands, values = kind.declaration()
    sentences = sentences_for(kind.name, family)
    sections = {
        "Operands, in order": [(f"{x} ({use})", sentences.get(x, "")) for x, use in operands],
        "Per-call values": [(name, sentences.get(name, "")) for name in values],
        "Params": [],
        "Tunables": [],
    }
    for name, is_tunable, default, settable, sentence in fields:
        shown = getattr(default, "__name__", repr(default))
        label = name if default is None else f"{name}={shown}"
        note = "" if settable else " The operator sets this itself."
        sections["Tunables" if is_tunable else "Params"].append((label, sentence + note))
    lines = [f"{kind.summary}."]
    for title, entries in sections.items():
        lines += ["", f"{title}:"] if entries else []
        for label, sentence in entries:
            lines += textwrap.wrap(f"    {label}: {sentence}", 92, subsequent_indent=" " * 8)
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
