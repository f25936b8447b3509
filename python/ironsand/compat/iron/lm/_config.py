"""The shape of a model."""

from __future__ import annotations

import dataclasses
import os
from typing import Any, NamedTuple, TypeVar

from ironsand import _core

from .._arguments import path_of, wrong

_Config = TypeVar("_Config", bound="DecoderConfig")


class RopeScaling(NamedTuple):
    """Llama 3's way to a longer context."""

    factor: float
    low_freq_factor: float
    high_freq_factor: float
    original_max_position_embeddings: int


@dataclasses.dataclass(frozen=True, kw_only=True)
class DecoderConfig:
    """`max_seq_len` is the context, and a call takes `prefill_chunk` tokens of a prompt."""

    vocab_size: int
    hidden_size: int
    num_hidden_layers: int
    num_attention_heads: int
    num_key_value_heads: int
    head_dim: int | None = None
    intermediate_size: int
    rope_theta: float
    max_seq_len: int
    rope_scaling: RopeScaling | None = None
    prefill_chunk: int = 2048
    hidden_act: str = "silu"
    tie_word_embeddings: bool = True
    eps: float = 1e-6
    eos: tuple[int, ...] = ()
    model_type: str = "llama"
    attention_bias: bool = False
    mlp_bias: bool = False
    attention_multiplier: float | None = None
    embedding_multiplier: float = 1.0
    residual_multiplier: float = 1.0
    logits_scaling: float = 1.0
    sliding_window: int | None = None
    sliding_layers: tuple[int, ...] = ()
    layers_without_rope: tuple[int, ...] = ()
    rotary_dim: int | None = None
    rope_factors: tuple[float, ...] = ()
    rope_context: int | None = None
    rope_amplitude: float = 1.0
    rope_local_base_freq: float | None = None
    quantize: str | None = None

    def __post_init__(self) -> None:
        config = self._to_core()
        config.validate()
        object.__setattr__(self, "head_dim", config.head_size())

    @classmethod
    def read(cls: type[_Config], path: str | os.PathLike[str]) -> _Config:
        """From a model's `config.json`. An unknown `model_type` is NotImplementedError."""
        config = _core.DecoderConfig.read(path_of("path", path))
        fields: dict[str, Any] = {name: getattr(config, name) for name in _NAMES}
        if scaling := config.rope_scaling:
            numbers = (getattr(scaling, name) for name in RopeScaling._fields)
            fields["rope_scaling"] = RopeScaling(*numbers)
        fields |= {name: tuple(value) for name, value in fields.items() if isinstance(value, list)}
        return cls(**fields)

    def _to_core(self) -> _core.DecoderConfig:
        config = _core.DecoderConfig()
        for field in dataclasses.fields(DecoderConfig):
            name = field.name
            value = getattr(self, name)
            try:
                if name == "rope_scaling" and value is not None:
                    value = _core.RopeScaling(*value)
                setattr(config, name, value)
            except TypeError:
                raise wrong(name, value, f"of the type {field.type}") from None
        return config


_NAMES = [field.name for field in dataclasses.fields(DecoderConfig)]
