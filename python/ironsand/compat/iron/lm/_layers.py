"""Feed-forward blocks, and the layers that put them together with attention."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

from ironsand import _core

from .._arguments import real, require
from .._graph import Graph
from .._handle import Handle, param, unwrap
from ._attention import Attention, KVCache, NoCache
from ._call import Call
from ._modules import Embedding, LayerNorm, Linear, RMSNorm
from .config import DecoderConfig


def activation(name: str) -> Callable[[Any], Handle]:
    """The function for a config's `hidden_act`: "silu", "gelu" or "gelu_pytorch_tanh"."""
    _core.require_activation(require("name", name, str, "a string"))
    return lambda x: Handle(_core.activate(name, unwrap(x)))


def residual_add(x: Any, y: Any, multiplier: float = 1.0) -> Handle:
    """`x + multiplier * y`, in one step."""
    return Handle(_core.residual_add(unwrap(x), unwrap(y), real("multiplier", multiplier)))


def _widening(c: DecoderConfig) -> Linear:
    return Linear(c.hidden_size, c.intermediate_size, c.mlp_bias, precision=c.precision)


def _narrowing(c: DecoderConfig) -> Linear:
    return Linear(c.intermediate_size, c.hidden_size, c.mlp_bias, precision=c.precision)


class MLP(Graph):
    """`fc2(act(fc1(x)))`."""

    def __init__(self, c: DecoderConfig) -> None:
        self.fc1, self.fc2, self.act = _widening(c), _narrowing(c), activation(c.hidden_act)

    def body(self, x: Handle) -> Any:
        return self.fc2(self.act(self.fc1(x)))


class GatedMLP(Graph):
    """`down_proj(act(gate_proj(x)) * up_proj(x))`."""

    def __init__(self, c: DecoderConfig) -> None:
        self.projections(c)
        self.down_proj, self.act = _narrowing(c), activation(c.hidden_act)

    def projections(self, c: DecoderConfig) -> None:
        """Makes the weights that come before the activation."""
        self.gate_proj, self.up_proj = _widening(c), _widening(c)

    def body(self, x: Handle) -> Any:
        return self.down_proj(self.act(self.gate_proj(x)) * self.up_proj(x))


class DecoderLayer(Graph):
    """`mix` and then an MLP, each of a normed input, and each added to what it was given.

    Each result is first multiplied by `residual_multiplier`. The model sets `rope` to its own
    table; replace it with another `Rope`, or with None for no RoPE.
    """

    norm: ClassVar[Callable[..., Graph]] = RMSNorm
    residual_multiplier = 1.0
    rope: Any = None

    def __init__(
        self, c: DecoderConfig, i: int, self_attn: Any = None, mlp: Any = None, cache: Any = None
    ) -> None:
        self.input_layernorm = type(self).norm(c.hidden_size, c.eps)
        self.self_attn = self_attn or Attention(c, i, o_bias=c.attention_bias)
        self.cache = cache or KVCache(c, c.window)
        self.post_attention_layernorm = type(self).norm(c.hidden_size, c.eps)
        self.mlp = mlp or GatedMLP(c)

    def mix(self, h: Handle, call: Call) -> Any:
        """What passes between positions: attention, unless a subclass does something else."""
        angles = None if self.rope is None else call.ropes[self.rope]
        return self.self_attn(h, self.cache, call, angles)

    def _add(self, x: Handle, result: Handle) -> Handle:
        return residual_add(x, result, self.residual_multiplier)

    def body(self, x: Handle, call: Call) -> Handle:
        mixed = self._add(x, self.mix(self.input_layernorm(x), call))
        return self._add(mixed, self.mlp(self.post_attention_layernorm(mixed)))


class EncoderLayer(DecoderLayer):
    """The same with LayerNorms and a plain `MLP`, where every row attends to every other."""

    def __init__(self, c: DecoderConfig, i: int, self_attn: Any = None) -> None:
        super().__init__(c, i, self_attn, MLP(c), NoCache())
        self.input_layernorm = LayerNorm(c.hidden_size)
        self.post_attention_layernorm = LayerNorm(c.hidden_size)


class SandwichLayer(DecoderLayer):
    """As `DecoderLayer`, but each block's result is normed again before it is added."""

    def __init__(
        self, c: DecoderConfig, i: int, self_attn: Any = None, mlp: Any = None, cache: Any = None
    ) -> None:
        super().__init__(c, i, self_attn, mlp, cache)
        self.pre_feedforward_layernorm = type(self).norm(c.hidden_size, c.eps)
        self.post_feedforward_layernorm = type(self).norm(c.hidden_size, c.eps)

    def body(self, x: Handle, call: Call) -> Handle:
        attended = self.mix(self.input_layernorm(x), call)
        mixed = self._add(x, self.post_attention_layernorm(attended))
        result = self.mlp(self.pre_feedforward_layernorm(mixed))
        return self._add(mixed, self.post_feedforward_layernorm(result))


class PleLayer(SandwichLayer):
    """Gemma 4's layer. It also adds a gated `ple`, its own input, and scales by `layer_scalar`."""

    def __init__(
        self, c: DecoderConfig, i: int, self_attn: Any = None, mlp: Any = None, cache: Any = None
    ) -> None:
        super().__init__(c, i, self_attn, mlp, cache)
        self.per_layer_input_gate = Linear(c.hidden_size, c.ple_dim, False, precision=c.precision)
        self.per_layer_projection = Linear(c.ple_dim, c.hidden_size, False, precision=c.precision)
        self.post_per_layer_input_norm = RMSNorm(c.hidden_size, c.eps)
        self.layer_scalar = param(1)

    def body(self, x: Handle, call: Call, ple: Handle) -> Any:  # type: ignore[override]
        y = super().body(x, call)
        gated = self.per_layer_projection(self.mlp.act(self.per_layer_input_gate(y)) * ple)
        return self._add(y, self.post_per_layer_input_norm(gated)) * float(self.layer_scalar[0])


class Decoder(Graph):
    """What a checkpoint has under "model": `embed_tokens`, `layers` and the last `norm`."""

    def __init__(self, c: DecoderConfig, layer: Callable[[Any, int], Graph]) -> None:
        self.embed_tokens = Embedding(c.vocab_size, c.hidden_size)
        self.layers: list[Any] = [layer(c, i) for i in range(c.num_hidden_layers)]
        self.norm = RMSNorm(c.hidden_size, c.eps)
