"""Loops and branches that run on the device."""

from aie.iron.controlflow import else_, if_, yield_
from aie.iron.controlflow import range_ as _for

for_ = range_ = _for

__all__ = ["_for", "else_", "for_", "if_", "range_", "yield_"]
