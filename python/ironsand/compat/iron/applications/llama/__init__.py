"""Llama, and the models of its architecture, such as SmolLM2."""

from iron.lm._families import Llama as Llama
from iron.lm._families import LlamaConfig as LlamaConfig
