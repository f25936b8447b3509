"""Granite 4 without experts, whose layers may have Mamba2 in place of attention."""

from iron.lm._families import GraniteHybrid as GraniteHybrid
from iron.lm._families import GraniteHybridConfig as GraniteHybridConfig
