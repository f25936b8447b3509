"""A class for each family of decoders. Their layers are in C++, chosen by `model_type`."""

from __future__ import annotations

import dataclasses
import os
from typing import Any

from .._fields import Precision
from ._hub import model_folder
from ._model import CausalLM
from .config import DecoderConfig, not_json


@dataclasses.dataclass(frozen=True, kw_only=True)
class LlamaConfig(DecoderConfig):
    """The config of a `Llama`. Its `precision` is medium, but products here have the highest."""

    precision: Precision = not_json(Precision.MEDIUM)  # noqa: RUF009


class Llama(CausalLM):
    """Llama, and the models of its architecture, such as SmolLM2."""

    Config, model_type = LlamaConfig, "llama"


@dataclasses.dataclass(frozen=True, kw_only=True)
class Qwen2Config(DecoderConfig):
    """The config of a `Qwen2`, in which `attention_bias` is on by default."""

    model_type: str = "qwen2"
    attention_bias: bool = True


class Qwen2(CausalLM):
    """Qwen2 and Qwen2.5, which have biases on their queries, keys and values."""

    Config, model_type = Qwen2Config, "qwen2"


@dataclasses.dataclass(frozen=True, kw_only=True)
class Qwen3Config(DecoderConfig):
    """The sizes and settings of a `Qwen3`. The fields are those of `DecoderConfig`."""

    model_type: str = "qwen3"


class Qwen3(CausalLM):
    """Qwen3, which norms each head of its queries and keys."""

    Config, model_type = Qwen3Config, "qwen3"


@dataclasses.dataclass(frozen=True, kw_only=True)
class GraniteConfig(DecoderConfig):
    """The sizes and settings of a `Granite`. The fields are those of `DecoderConfig`."""

    model_type: str = "granite"


class Granite(CausalLM):
    """Granite, which scales its embedding, scores, residuals and logits."""

    Config, model_type = GraniteConfig, "granite"


@dataclasses.dataclass(frozen=True, kw_only=True)
class GraniteHybridConfig(DecoderConfig):
    """The sizes and settings of a `GraniteHybrid`. The fields are those of `DecoderConfig`."""

    model_type: str = "granitemoehybrid"


class GraniteHybrid(CausalLM):
    """Granite 4 without experts, whose layers may have Mamba2 in place of attention."""

    Config, model_type = GraniteHybridConfig, "granitemoehybrid"


@dataclasses.dataclass(frozen=True, kw_only=True)
class Phi4Config(DecoderConfig):
    """The sizes and settings of a Phi-3 or Phi-4-mini. The fields are those of `DecoderConfig`."""

    model_type: str = "phi3"


class Phi4(CausalLM):
    """Phi-3 and Phi-4-mini, which store joined projections."""

    Config, model_type = Phi4Config, "phi3"


@dataclasses.dataclass(frozen=True, kw_only=True)
class SmolLM3Config(DecoderConfig):
    """The sizes and settings of a `SmolLM3`. The fields are those of `DecoderConfig`."""

    model_type: str = "smollm3"


class SmolLM3(CausalLM):
    """SmolLM3, which has no RoPE in some layers."""

    Config, model_type = SmolLM3Config, "smollm3"


@dataclasses.dataclass(frozen=True, kw_only=True)
class Gemma3Config(DecoderConfig):
    """The config of a `Gemma3`, whose activation is the tanh form of GELU by default."""

    model_type: str = "gemma3_text"
    hidden_act: str = "gelu_pytorch_tanh"


class Gemma3(CausalLM):
    """Gemma 3 for text, most of whose layers attend to a sliding window."""

    Config, model_type = Gemma3Config, "gemma3_text"


@dataclasses.dataclass(frozen=True, kw_only=True)
class Gemma4Config(DecoderConfig):
    """The config of a `Gemma4`. By default it has the tanh form of GELU, and unscaled scores."""

    model_type: str = "gemma4_text"
    hidden_act: str = "gelu_pytorch_tanh"
    attention_multiplier: float = 1.0


class Gemma4(CausalLM):
    """Gemma 4 for text, which gives each layer an input of its own."""

    Config, model_type = Gemma4Config, "gemma4_text"


@dataclasses.dataclass(frozen=True, kw_only=True)
class Lfm2Config(DecoderConfig):
    """The config of an `Lfm2`, whose convolutions span three positions by default."""

    model_type: str = "lfm2"
    conv_kernel: int = 3


class Lfm2(CausalLM):
    """LFM2, most of whose layers have a short convolution in place of attention."""

    Config, model_type = Lfm2Config, "lfm2"


_BY_TYPE: dict[str | None, type[CausalLM]] = {
    cls.model_type: cls
    for cls in (Llama, Qwen2, Qwen3, Granite, GraniteHybrid, Phi4, SmolLM3, Gemma3, Gemma4, Lfm2)
}


def class_for(path: str | os.PathLike[str]) -> type[CausalLM]:
    """It reads the config alone, so that a model which is not built is not downloaded."""
    config = DecoderConfig.read(model_folder(path, config_only=True) / "config.json")
    return _BY_TYPE.get(config.model_type, CausalLM)


def load(path: str | os.PathLike[str], **options: Any) -> CausalLM:
    """Loads and compiles the model in a folder, or the one of a Hugging Face name.

    Its `model_type` chooses the class, and the options are those of `CausalLM.load`.
    """
    return class_for(path).load(path, **options)
