"""Phi-3 and Phi-4-mini, which store joined projections."""

from iron.lm._families import Phi4 as Phi4
from iron.lm._families import Phi4Config as Phi4Config
