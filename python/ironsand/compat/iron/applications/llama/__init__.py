"""Llama, and the models of its architecture, such as SmolLM2."""

from ._llama import Llama as Llama
from ._llama import LlamaConfig as LlamaConfig
