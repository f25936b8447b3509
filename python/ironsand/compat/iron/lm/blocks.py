"""The parts that a family of models is written with. Each is a graph that holds its weights."""

from ._attention import Attention, KVCache, NoCache, Rope
from ._call import Call
from ._layers import (
    MLP,
    Decoder,
    DecoderLayer,
    EncoderLayer,
    GatedMLP,
    PleLayer,
    SandwichLayer,
    activation,
    residual_add,
)
from ._modules import Embedding, LayerNorm, Linear, RMSNorm
from ._recurrent import CausalConv1d, Checkpoints

__all__ = [
    "MLP",
    "Attention",
    "Call",
    "CausalConv1d",
    "Checkpoints",
    "Decoder",
    "DecoderLayer",
    "Embedding",
    "EncoderLayer",
    "GatedMLP",
    "KVCache",
    "LayerNorm",
    "Linear",
    "NoCache",
    "PleLayer",
    "RMSNorm",
    "Rope",
    "SandwichLayer",
    "activation",
    "residual_add",
]
