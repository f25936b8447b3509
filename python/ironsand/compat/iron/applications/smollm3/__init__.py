"""SmolLM3, which has no RoPE in some layers."""

from iron.lm._families import SmolLM3 as SmolLM3
from iron.lm._families import SmolLM3Config as SmolLM3Config
