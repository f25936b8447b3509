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
    """Records `x + multiplier * y` as one step."""
    return Handle(_core.residual_add(unwrap(x), unwrap(y), real("multiplier", multiplier)))


def _widening(c: DecoderConfig) -> Linear:
    return Linear(c.hidden_size, c.intermediate_size, c.mlp_bias, precision=c.precision)


def _narrowing(c: DecoderConfig) -> Linear:
    return Linear(c.intermediate_size, c.hidden_size, c.mlp_bias, precision=c.precision)


class MLP(Graph):
    """A feed-forward block of two projections, which computes `fc2(act(fc1(x)))`.

    Attributes:
        fc1: The projection to `intermediate_size`.
        act: The activation that the config's `hidden_act` names.
        fc2: The projection back to `hidden_size`.
    """

    def __init__(self, c: DecoderConfig) -> None:
        self.fc1, self.fc2, self.act = _widening(c), _narrowing(c), activation(c.hidden_act)

    def body(self, x: Handle) -> Any:
        """Records the block on the rows `x`."""
        return self.fc2(self.act(self.fc1(x)))


class GatedMLP(Graph):
    """A feed-forward block that computes `down_proj(act(gate_proj(x)) * up_proj(x))`.

    Attributes:
        act: The activation that the config's `hidden_act` names.
        down_proj: The projection back to `hidden_size`.
    """

    def __init__(self, c: DecoderConfig) -> None:
        self.projections(c)
        self.down_proj, self.act = _narrowing(c), activation(c.hidden_act)

    def projections(self, c: DecoderConfig) -> None:
        """Makes the weights that come before the activation."""
        self.gate_proj, self.up_proj = _widening(c), _widening(c)

    def body(self, x: Handle) -> Any:
        """Records the block on the rows `x`."""
        return self.down_proj(self.act(self.gate_proj(x)) * self.up_proj(x))


class DecoderLayer(Graph):
    """One layer of a decoder: attention and then an MLP.

    Each is given a normed input, and its result is added to what came before the norm.

    Attributes:
        norm: The class of the layer's norms.
        residual_multiplier: What each result is multiplied by before it is added.
        rope: The layer's `Rope`, which the model sets to its own. None means no RoPE.
        input_layernorm: The norm before attention.
        self_attn: The attention block.
        cache: The `KVCache` that attention uses.
        post_attention_layernorm: The norm before the MLP.
        mlp: The feed-forward block.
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
        """Records the layer on the rows `x`, and returns the rows for the next layer."""
        mixed = self._add(x, self.mix(self.input_layernorm(x), call))
        return self._add(mixed, self.mlp(self.post_attention_layernorm(mixed)))


class EncoderLayer(DecoderLayer):
    """A `DecoderLayer` with LayerNorms and a plain `MLP`, where every row attends to all."""

    def __init__(self, c: DecoderConfig, i: int, self_attn: Any = None) -> None:
        super().__init__(c, i, self_attn, MLP(c), NoCache())
        self.input_layernorm = LayerNorm(c.hidden_size)
        self.post_attention_layernorm = LayerNorm(c.hidden_size)


class SandwichLayer(DecoderLayer):
    """As `DecoderLayer`, but each block's result is normed again before it is added.

    Attributes:
        post_attention_layernorm: The norm of attention's result.
        pre_feedforward_layernorm: The norm before the MLP.
        post_feedforward_layernorm: The norm of the MLP's result.
    """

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
    """Gemma 4's layer.

    It also adds a gated `ple`, an input of its own, and multiplies its result by `layer_scalar`.

    Attributes:
        per_layer_input_gate: The projection to `ple_dim`, whose activation multiplies `ple`.
        per_layer_projection: The projection of that product back to `hidden_size`.
        post_per_layer_input_norm: The norm of its result.
    """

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
