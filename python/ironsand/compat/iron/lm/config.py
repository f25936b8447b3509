"""The sizes and settings of a model, and how they are read from its `config.json`."""

from __future__ import annotations

import dataclasses
import json
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np

from ironsand import _core

from .._arguments import integer, keywords, path_of, real, wrong
from .._fields import Precision
from .._handle import Array
from ._text import read_object

_Config = TypeVar("_Config", bound="DecoderConfig")

# What a family of Python blocks shares with the library: enough to size its tables and run it.
_SIZES = """vocab_size hidden_size num_hidden_layers num_attention_heads num_key_value_heads
    head_dim intermediate_size max_seq_len prefill_chunk rotary_dim eps eos""".split()  # noqa: SIM905
_ONLY_IN_PYTHON = ("precision", "use_sliding_window", "rope_attention_scaling")


class RopeScaling(NamedTuple):
    """Llama 3's way to a longer context, which slows down the slow rotations of RoPE.

    Attributes:
        factor: How many times more slowly those turn.
        low_freq_factor: A pair that turns fewer times than this in the original context is slowed
            in full.
        high_freq_factor: A pair that turns more often than this is left alone. Those between are
            slowed in part.
        original_max_position_embeddings: The length of the original context.
    """

    factor: float
    low_freq_factor: float
    high_freq_factor: float
    original_max_position_embeddings: int


def not_json(default: Any, **options: Any) -> Any:
    """A field of a config that `from_json` does not look for, so that it keeps its default."""
    return dataclasses.field(default=default, metadata={"json": None}, **options)


def unscaled(rope_scaling: Mapping[str, Any]) -> None:
    """Refuses the settings of RoPE, as `config.json` has them, unless they are of plain RoPE."""
    settings = keywords("rope_scaling", rope_scaling)
    if (kind := settings.get("rope_type", settings.get("type", "default"))) != "default":
        raise NotImplementedError(
            f"this config does not read the RoPE scaling {kind!r}; give it a field that does"
        )


def _llama3_or_unscaled(settings: Mapping[str, Any]) -> RopeScaling | None:
    if keywords("rope_scaling", settings).get("rope_type") != "llama3":
        unscaled(settings)
        return None
    if missing := [name for name in RopeScaling._fields if name not in settings]:
        raise ValueError(f"rope_scaling has no {', '.join(missing)}")
    return RopeScaling(*(settings[name] for name in RopeScaling._fields))


def rope_angles(
    head_dim: int,
    context_length: int,
    rope_theta: float = 500000.0,
    scaling: Callable[[Array], Any] | None = None,
) -> Array:
    """For each position, the cosine and the sine of each pair of columns, in float32.

    `scaling` takes the angle by which each pair turns in one position, and returns other angles.
    """
    rates = _core.rope_rates(
        integer("head_dim", head_dim, 2, 2**16), real("rope_theta", rope_theta)
    )
    if scaling is not None:
        rates = np.asarray(scaling(np.array(rates)), np.float64).tolist()
    angles: Array = _core.rope_angles(integer("context_length", context_length, 1), rates, 1)
    return angles


def _with_older_rope_keys(data: dict[str, Any]) -> dict[str, Any]:
    """Since version 5, `transformers` writes RoPE's settings as one object."""
    rope = data.get("rope_parameters")
    if not isinstance(rope, Mapping) or "rope_theta" not in rope:
        return data
    older = {key: rope[key] for key in ("rope_theta", "partial_rotary_factor") if key in rope}
    if rope.get("rope_type", "default") != "default":
        older["rope_scaling"] = rope
    return older | {key: value for key, value in data.items() if value is not None}


def _at(data: Any, path: str) -> Any:
    for key in path.split("."):
        data = data.get(key) if isinstance(data, Mapping) else None
    return data


@dataclasses.dataclass(frozen=True, kw_only=True)
class DecoderConfig:
    """The sizes and settings of a decoder model, mostly under the names of its `config.json`.

    The fields after `model_type` are read only by the built-in families.

    Attributes:
        json_prefix: Where in `config.json` `from_json` finds the fields, such as "text_config.".
        vocab_size: How many different tokens there are.
        hidden_size: The length of the row that stands for one token between the layers.
        num_hidden_layers: How many layers there are.
        num_attention_heads: How many heads the queries have.
        num_key_value_heads: How many heads the keys and the values have.
        head_dim: The size of a head, a multiple of 32. By default, `hidden_size` over the heads.
        intermediate_size: The width inside a layer's MLP.
        rope_theta: The base of the rotary position embedding (RoPE), or None for no RoPE.
        max_seq_len: The context: the most tokens of a prompt and what is generated after it.
        rope_scaling: A `RopeScaling`, or a function that changes the angle of each pair.
        rope_attention_scaling: A further factor on RoPE's cosines and sines.
        rotary_dim: How many of a head's first columns RoPE turns. By default, all.
        prefill_chunk: How many tokens of a prompt one call takes.
        hidden_act: The MLP's activation: "silu", "gelu" or "gelu_pytorch_tanh".
        tie_word_embeddings: Whether the embedding serves as the head, if only one is stored.
        eps: What the norms add under their square root.
        eos: The tokens after which generation stops.
        attention_bias: Whether attention's projections have biases.
        mlp_bias: Whether the MLP's projections have biases.
        sliding_window: How many positions, its own included, a query sees in a sliding layer.
        use_sliding_window: False makes `window` ignore `sliding_window`.
        precision: The least `Precision` that matrix products may have.
        quantize: "q4" turns the weights of the projections and the head into 4-bit ones.
        model_type: The built-in family that the config is for, or None for one of Python blocks.
        attention_multiplier: The factor on the scores. By default, one over the root of `head_dim`.
        embedding_multiplier: The factor on the embeddings.
        residual_multiplier: The factor on each block's result, before it is added.
        logits_scaling: What the logits are divided by.
        sliding_layers: The layers that see only `sliding_window` positions.
        layers_without_rope: The layers whose queries and keys are not turned.
        rope_factors: If there are any, each pair of columns turns more slowly by its factor.
        rope_context: The longest context that `rope_factors` are meant for.
        rope_amplitude: The factor on RoPE's cosines and sines.
        rope_local_base_freq: If it is given, the sliding layers have plain RoPE of this base.
        recurrent_layers: The layers that have a convolution or Mamba2 in place of attention.
        conv_kernel: How many positions their convolution spans.
        conv_bias: Whether their convolution has a bias.
        mixer_bias: Whether their projections have biases.
        mamba_n_heads: How many heads Mamba2 has. With 0, the recurrent layers are not Mamba2.
        mamba_d_head: The size of one of Mamba2's heads.
        mamba_d_state: The length of a row of Mamba2's state.
        mamba_n_groups: How many groups of Mamba2's heads share their B and C.
        global_head_dim: If it is given, the head size of the layers that do not slide.
        turning_pairs: If it is given, RoPE leaves the pairs of columns after this many alone.
        num_kv_shared_layers: How many of the last layers read an earlier layer's keys and values.
        use_double_wide_mlp: Whether those layers have an MLP of twice the `intermediate_size`.
        ple_dim: The width of the input of its own that Gemma 4 gives each layer.
        final_logit_softcapping: If it is given as `cap`, a logit becomes `cap * tanh(x / cap)`.
    """

    json_prefix: ClassVar[str] = ""

    vocab_size: int
    hidden_size: int
    num_hidden_layers: int
    num_attention_heads: int
    num_key_value_heads: int
    head_dim: int | None = None
    intermediate_size: int
    rope_theta: float | None
    max_seq_len: int = dataclasses.field(metadata={"json": "max_position_embeddings"})
    rope_scaling: RopeScaling | Callable[[Array], Any] | None = dataclasses.field(
        default=None, metadata={"convert": _llama3_or_unscaled}
    )
    rope_attention_scaling: float = not_json(1.0)
    rotary_dim: int | None = not_json(None)
    prefill_chunk: int = not_json(2048)
    hidden_act: str = "silu"
    tie_word_embeddings: bool = True
    eps: float = dataclasses.field(default=1e-6, metadata={"json": "rms_norm_eps"})
    eos: tuple[int, ...] = not_json(())
    attention_bias: bool = False
    mlp_bias: bool = False
    sliding_window: int | None = None
    use_sliding_window: bool | None = None
    precision: Precision = not_json(Precision.HIGHEST)  # noqa: RUF009
    quantize: str | None = not_json(None)

    model_type: str | None = not_json("llama")
    attention_multiplier: float | None = not_json(None)
    embedding_multiplier: float = not_json(1.0)
    residual_multiplier: float = not_json(1.0)
    logits_scaling: float = not_json(1.0)
    sliding_layers: tuple[int, ...] = not_json(())
    layers_without_rope: tuple[int, ...] = not_json(())
    rope_factors: tuple[float, ...] = not_json(())
    rope_context: int | None = not_json(None)
    rope_amplitude: float = not_json(1.0)
    rope_local_base_freq: float | None = not_json(None)
    recurrent_layers: tuple[int, ...] = not_json(())
    conv_kernel: int = not_json(4)
    conv_bias: bool = not_json(False)
    mixer_bias: bool = not_json(False)
    mamba_n_heads: int = not_json(0)
    mamba_d_head: int = not_json(64)
    mamba_d_state: int = not_json(128)
    mamba_n_groups: int = not_json(1)
    global_head_dim: int | None = not_json(None)
    turning_pairs: int | None = not_json(None)
    num_kv_shared_layers: int = not_json(0)
    use_double_wide_mlp: bool = not_json(False)
    ple_dim: int = not_json(0)
    final_logit_softcapping: float | None = not_json(None)

    def __post_init__(self) -> None:
        # A user's subclass may settle its fields after this, so a model checks those.
        if self.model_type is not None and self._is_built_in():
            self._to_core()
        if self.head_dim is None:
            heads = integer("num_attention_heads", self.num_attention_heads, 1)
            object.__setattr__(self, "head_dim", integer("hidden_size", self.hidden_size) // heads)

    @classmethod
    def _is_built_in(cls) -> bool:
        return cls.__module__.startswith("iron.lm.")

    @classmethod
    def read(cls: type[_Config], path: str | os.PathLike[str]) -> _Config:
        """Reads a `config.json` as its built-in family does.

        Raises NotImplementedError if there is no family for its `model_type`.
        """
        return cls._from_core(_core.DecoderConfig.read(path_of("path", path)))

    @classmethod
    def from_checkpoint(cls: type[_Config], path: str | os.PathLike[str]) -> _Config:
        """Reads the `config.json` at `path`, in that folder, or beside that checkpoint.

        Unlike `from_json`, it adds the end tokens, and halves the context until its cache fits half
        of the host's memory.
        """
        file = Path(os.fsdecode(path_of("path", path)))
        if file.name != "config.json":
            file = (file if file.is_dir() else file.parent) / "config.json"
        if cls._is_built_in() and cls is not DecoderConfig:
            return cls.read(file)
        eos = tuple(_core.read_end_tokens(os.fsencode(file)))
        config = cls.from_json(read_object(file), file)
        sizes = config._sizes()
        sizes.fit_context()
        return dataclasses.replace(config, eos=eos, max_seq_len=sizes.max_seq_len)

    @classmethod
    def from_json(
        cls: type[_Config], data: Mapping[str, Any], source: str | os.PathLike[str] = "config.json"
    ) -> _Config:
        """Makes a config from the parsed contents of a `config.json`. Errors name `source`.

        A field is found at the dotted path in its `metadata["json"]`, or else under its own name.
        Its value passes through `metadata["convert"]`, if there is one. The config of a built-in
        family is read by that family.
        """
        data = keywords("data", data)
        if cls._is_built_in() and cls is not DecoderConfig:
            text = json.dumps(data)
            return cls._from_core(_core.DecoderConfig.parse(text, path_of("source", source)))
        data = _with_older_rope_keys(data)
        found: dict[str, Any] = {"model_type": None}
        missing = []
        for field in dataclasses.fields(cls):
            if (key := field.metadata.get("json", field.name)) is None:
                continue
            key = key[1:] if key.startswith("/") else cls.json_prefix + key
            if (value := _at(data, key)) is not None:
                found[field.name] = field.metadata.get("convert", lambda x: x)(value)
            elif field.default is field.default_factory is dataclasses.MISSING:
                missing.append(key)
        if missing:
            raise ValueError(f"{source}: it has no {', '.join(missing)}")
        return cls(**found)

    @property
    def window(self) -> int | None:
        """How many positions before its own a query sees, as `KVCache` counts them. None is all."""
        size = None if self.use_sliding_window is False else self.sliding_window
        if size is None or integer("sliding_window", size, 1) >= self.max_seq_len:
            return None
        if self.use_sliding_window:
            raise NotImplementedError(
                "use_sliding_window applies to only some layers; give each layer its KVCache"
            )
        return size - 1

    @property
    def rope_width(self) -> int:
        """How many of a head's first columns RoPE turns."""
        return integer("head_dim", self.rotary_dim or self.head_dim)

    def angles(self) -> Array | None:
        """The table of `rope_angles` for the whole context, or None if there is no `rope_theta`."""
        if self.rope_theta is None:
            return None
        scaling = self.rope_scaling
        names = ["rope_theta", "rope_factors", *([] if callable(scaling) else ["rope_scaling"])]
        rates = np.array(self._core_of([*_SIZES, *names]).rope_rates())
        rates = np.asarray(scaling(rates), np.float64) if callable(scaling) else rates
        amplitude = self.rope_amplitude * self.rope_attention_scaling
        table: Array = _core.rope_angles(self.max_seq_len, rates.tolist(), amplitude)
        return table

    @classmethod
    def _from_core(cls: type[_Config], config: _core.DecoderConfig) -> _Config:
        fields: dict[str, Any] = {name: getattr(config, name) for name in _NAMES}
        if scaling := config.rope_scaling:
            numbers = (getattr(scaling, name) for name in RopeScaling._fields)
            fields["rope_scaling"] = RopeScaling(*numbers)
        fields |= {name: tuple(value) for name, value in fields.items() if isinstance(value, list)}
        return cls(**fields)

    def _core_of(self, names: Iterable[str]) -> _core.DecoderConfig:
        """The library's config with these fields of this one, checked."""
        config = _core.DecoderConfig()
        for name in names:
            value = getattr(self, name)
            try:
                if name == "rope_scaling" and value is not None:
                    value = _core.RopeScaling(*value)
                setattr(config, name, value)
            except TypeError:
                raise wrong(name, value, f"of the type {_TYPES[name]}") from None
        config.validate()
        return config

    def _sizes(self) -> _core.DecoderConfig:
        return self._core_of(_SIZES)

    def _to_core(self) -> _core.DecoderConfig:
        config = self._core_of(_NAMES)
        config.rope_amplitude *= real("rope_attention_scaling", self.rope_attention_scaling)
        return config


_TYPES = {field.name: field.type for field in dataclasses.fields(DecoderConfig)}
_NAMES = [name for name in _TYPES if name not in _ONLY_IN_PYTHON]
