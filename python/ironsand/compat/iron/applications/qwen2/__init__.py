"""Qwen2 and Qwen2.5, which have biases on their queries, keys and values."""

from iron.lm._families import Qwen2 as Qwen2
from iron.lm._families import Qwen2Config as Qwen2Config
