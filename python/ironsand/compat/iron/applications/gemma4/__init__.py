"""Gemma 4 for text, which gives each layer an input of its own."""

from iron.lm._families import Gemma4 as Gemma4
from iron.lm._families import Gemma4Config as Gemma4Config
