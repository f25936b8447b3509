from __future__ import annotations

import dataclasses

from iron._fields import Precision
from iron.lm import CausalLM, DecoderConfig


@dataclasses.dataclass(frozen=True, kw_only=True)
class LlamaConfig(DecoderConfig):
    """`precision` is the least that products may have. Here they always have the highest."""

    precision: Precision = Precision.MEDIUM


class Llama(CausalLM):
    """`Llama.load("HuggingFaceTB/SmolLM2-135M-Instruct").generate("Once upon a time", 40)`."""

    Config = LlamaConfig
