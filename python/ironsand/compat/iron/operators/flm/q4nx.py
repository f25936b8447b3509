"""FastFlowLM's weights of 5 bits each, in blocks of 32 outputs by 256 inputs."""

from __future__ import annotations

from typing import Any

from iron._arguments import array_of, integer
from ironsand import _core

M_TILE, K_TILE, GROUP, BLOCK_BYTES = 32, 256, 32, 5120
"""A block's outputs and inputs, the inputs that share a scale, and a block's size in bytes."""


def packed_bytes(weights: int) -> int:
    """Returns how many bytes that many weights take in this format."""
    return integer("weights", weights, 0) * BLOCK_BYTES // (M_TILE * K_TILE)


def encode(weights: Any) -> Any:
    """A matrix of (outputs, inputs) as uint8 blocks of (outputs / 32, inputs / 256, 5120)."""
    return _core.encode_q4nx(array_of("weights", weights))


def decode(blocks: Any) -> Any:
    """The float32 matrix that such blocks stand for."""
    return _core.decode_q4nx(array_of("blocks", blocks))
