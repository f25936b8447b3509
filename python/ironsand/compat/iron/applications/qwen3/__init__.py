"""Qwen3, which norms each head of its queries and keys."""

from iron.lm._families import Qwen3 as Qwen3
from iron.lm._families import Qwen3Config as Qwen3Config
