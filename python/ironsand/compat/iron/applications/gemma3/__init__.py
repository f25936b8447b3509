"""Gemma 3 for text, most of whose layers attend to a sliding window."""

from iron.lm._families import Gemma3 as Gemma3
from iron.lm._families import Gemma3Config as Gemma3Config
