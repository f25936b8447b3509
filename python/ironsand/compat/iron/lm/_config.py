"""The shape of a model."""

from __future__ import annotations

import dataclasses
import os
from typing import Any, NamedTuple, TypeVar

from ironsand import _core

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

    def __post_init__(self) -> None:
        config = self._to_core()
        config.validate()
        object.__setattr__(self, "head_dim", config.head_size())

    @classmethod
    def read(cls: type[_Config], path: str | os.PathLike[str]) -> _Config:
        """From a model's `config.json`. Any architecture but Llama's is NotImplementedError."""
        config = _core.DecoderConfig.read(os.fsencode(path))
        fields: dict[str, Any] = {name: getattr(config, name) for name in _NAMES}
        if scaling := config.rope_scaling:
            numbers = (getattr(scaling, name) for name in RopeScaling._fields)
            fields["rope_scaling"] = RopeScaling(*numbers)
        return cls(**{**fields, "eos": tuple(config.eos)})

    def _to_core(self) -> _core.DecoderConfig:
        config = _core.DecoderConfig()
        for name in _NAMES:
            value = getattr(self, name)
            try:
                if name == "rope_scaling" and value is not None:
                    value = _core.RopeScaling(*value)
                setattr(config, name, value)
            except TypeError:
                raise TypeError(f"{name} cannot be {value!r}") from None
        return config


_NAMES = [field.name for field in dataclasses.fields(DecoderConfig)]
