"""Operators, and graphs of them, on the virtual NPU."""

from __future__ import annotations

import importlib
from types import ModuleType

from . import operators as operators
from ._compiled import CarriedLoop as CarriedLoop
from ._compiled import CompiledGraph as CompiledGraph
from ._fields import Precision as Precision
from ._graph import Graph as Graph
from ._handle import Handle as Handle
from ._handle import State, Weight
from ._handle import clamp as clamp
from ._handle import on_host as on_host
from ._handle import param as param
from ._profile import FusionKind as FusionKind
from ._profile import Profile as Profile
from ._signature import Carried as Carried
from ._signature import Carry as Carry
from ._signature import Scratchpad as Scratchpad
from ._signature import carry as carry

state = State
weight = Weight


def __getattr__(name: str) -> ModuleType:
    if name in ("common", "functional", "lm", "tune", "applications"):
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module 'iron' has no attribute {name!r}")
