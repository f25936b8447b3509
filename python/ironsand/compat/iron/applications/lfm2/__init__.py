"""LFM2, most of whose layers have a short convolution in place of attention."""

from iron.lm._families import Lfm2 as Lfm2
from iron.lm._families import Lfm2Config as Lfm2Config
