"""The built-in operators. Each class, and a module that holds it, is made from the C++ catalog."""

from __future__ import annotations

import re
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

from iron._catalog import builtin_class
from iron._operator import Operator
from ironsand import _core

from . import flm


def _class_in_module(name: str) -> type[Operator]:
    module = ModuleType(f"{__name__}.{re.sub(r'(?<=.)(?=[A-Z][a-z])', '_', name).lower()}")
    module.__doc__ = f"Holds the built-in operator `{name}`."
    module.__spec__ = ModuleSpec(module.__name__, None)
    cls = builtin_class(name, module.__name__)
    setattr(module, name, cls)
    sys.modules[module.__name__] = globals()[module.__name__.rpartition(".")[2]] = module
    return cls


CATALOG: dict[str, type[Operator]] = {
    kind.name: _class_in_module(kind.name) for kind in _core.catalog() if "." not in kind.name
}
"""Every built-in operator's class, by its name."""
globals().update(CATALOG)
__all__ = ["CATALOG", *CATALOG]
CATALOG.update({f"flm.{name}": getattr(flm, name) for name in flm.__all__})


def __getattr__(name: str) -> type[Operator]:
    raise AttributeError(f"the operator {name} is not built; there are {', '.join(CATALOG)}")
