"""The built-in operators. Each class, and a module that holds it, is made from the C++ catalog."""

from __future__ import annotations

import re
import sys
import textwrap
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from iron._families import FAMILIES
from iron._fields import Precision
from iron._members import OperandMember, OperatorParam, PerCallMember
from iron._operator import Operator
from ironsand import _core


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


def _class_for(kind: _core.OperatorClass) -> type[Operator]:
    module = ModuleType(f"{__name__}.{re.sub(r'(?<=.)(?=[A-Z][a-z])', '_', kind.name).lower()}")
    module.__spec__ = ModuleSpec(module.__name__, None)
    family, fields, operands, values = kind.declaration()
    body: dict[str, Any] = {
        **{
            name: OperatorParam(default, is_tunable=is_tunable, init=settable)
            for name, is_tunable, default, settable, _ in fields
        },
        **{name: OperandMember(role) for name, role in operands},
        **{name: PerCallMember() for name in values},
        "__module__": module.__name__,
        "__doc__": _docstring(kind),
        "_kind": kind,
        "_is_builtin": True,
    }
    body["_enums"] = {"precision": Precision} if "precision" in body else {}
    cls = type(kind.name, (FAMILIES[family],), body)
    setattr(module, kind.name, cls)
    sys.modules[module.__name__] = globals()[module.__name__.rpartition(".")[2]] = module
    return cls


CATALOG: dict[str, type[Operator]] = {kind.name: _class_for(kind) for kind in _core.catalog()}
globals().update(CATALOG)
__all__ = ["CATALOG", *CATALOG]


def __getattr__(name: str) -> type[Operator]:
    raise AttributeError(f"the operator {name} is not built; there are {', '.join(CATALOG)}")
