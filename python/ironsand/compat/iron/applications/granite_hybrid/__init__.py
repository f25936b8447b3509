"""Granite 4, where it has neither experts nor Mamba layers."""

from iron.lm._families import GraniteHybrid as GraniteHybrid
from iron.lm._families import GraniteHybridConfig as GraniteHybridConfig
