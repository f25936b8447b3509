"""The layers of a model, as steps, with PyTorch's names and conventions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from ironsand import _core

from ._arguments import array_of, integer, integers, real, require
from ._fields import Precision, encode
from ._handle import Array, Handle, concatenated, unwrap
from .operators import CATALOG


def _optional(operand: Any, name: str) -> _core.Handle:
    return _core.Handle() if operand is None else unwrap(operand, name)


def _require_last_axis(x: Any, normalized_shape: int | Sequence[int]) -> None:
    shape, own = tuple(integers("normalized_shape", normalized_shape)), tuple(unwrap(x, "x").shape)
    if shape != own[-1:]:
        raise ValueError(f"a norm covers the last axis of {own}, not the normalized_shape {shape}")


def linear(
    x: Any, weight: Any, bias: Any = None, *, precision: Any = None, **tunables: Any
) -> Handle:
    """Records `x @ weight.T + bias`, for a weight of shape (out, in).

    It is a GEMV for one row of `x`, and otherwise a GEMM. Further keywords are that operator's
    tunables. By default, `precision` is the highest.
    """
    keywords = encode(
        {"precision": Precision.HIGHEST if precision is None else precision} | tunables
    )
    return Handle(
        _core.linear(unwrap(x, "x"), unwrap(weight, "weight"), _optional(bias, "bias"), keywords)
    )


def quantize_q4(weight: Any) -> Array:
    """A float matrix of (out, in) as blocks of 4-bit weights, for `linear_q4`, on the host."""
    blocks: Array = _core.quantize_q4(array_of("weight", weight))
    return blocks


def dequantize_q4(blocks: Any, shape: Sequence[int]) -> Array:
    """The float32 matrix of `shape` that the blocks stand for. It runs on the host."""
    sizes = integers("shape", shape)
    if len(sizes) != 2:
        raise ValueError(f"shape must be (out, in), not {tuple(sizes)}")
    matrix: Array = _core.dequantize_q4(array_of("blocks", blocks), *sizes)
    return matrix


def linear_q4(x: Any, blocks: Any, out_features: int, bias: Any = None, **tunables: Any) -> Handle:
    """Works as `linear` does, for the `quantize_q4` blocks of a weight with `out_features` rows."""
    operands = unwrap(x, "x"), unwrap(blocks, "blocks"), integer("out_features", out_features, 1)
    return Handle(_core.linear_q4(*operands, _optional(bias, "bias"), encode(tunables)))


def exp(x: Any) -> Handle:
    """e to the power of each element. `numpy.exp` of a handle is the same step."""
    return Handle(_core.exp(unwrap(x, "x")))


def sqrt(x: Any) -> Handle:
    """The square root of each element. `numpy.sqrt` of a handle is the same step."""
    return Handle(_core.sqrt(unwrap(x, "x")))


def concatenate(parts: Sequence[Any], axis: int = 0) -> Handle:
    """The parts end to end along `axis`. `numpy.concatenate` of handles records the same steps."""
    return concatenated(parts, axis)


def rms_norm(
    x: Any, normalized_shape: int | Sequence[int], weight: Any = None, eps: float | None = None
) -> Handle:
    """Records `x / sqrt(mean(x**2) + eps) * weight` along the last axis.

    `normalized_shape` must be the length of that axis. By default, `eps` is the dtype's epsilon.
    """
    _require_last_axis(x, normalized_shape)
    epsilon = None if eps is None else real("eps", eps)
    return Handle(_core.rms_norm(unwrap(x), _optional(weight, "weight"), epsilon))


def layer_norm(
    x: Any,
    normalized_shape: int | Sequence[int],
    weight: Any = None,
    bias: Any = None,
    eps: float = 1e-5,
) -> Handle:
    """Records `(x - mean) / sqrt(variance + eps) * weight + bias` along the last axis.

    `normalized_shape` must be the length of that axis.
    """
    _require_last_axis(x, normalized_shape)
    scale, shift = _optional(weight, "weight"), _optional(bias, "bias")
    return Handle(_core.layer_norm(unwrap(x), scale, shift, real("eps", eps)))


def silu(x: Any) -> Any:
    """Records `x * sigmoid(x)` of each element, with the device's piecewise sigmoid."""
    return CATALOG["SiLU"].step(x)


def gelu(x: Any, approximate: str = "none") -> Any:
    """Records the GELU activation of each element. `approximate="tanh"` chooses its tanh form."""
    return CATALOG["GELU"].step(x, approximate=approximate)


def rope(x: Any, angles: Any) -> Any:
    """Records the rotary position embedding, which turns pairs of the columns of `x`.

    A pair is one column of each half, and `angles` holds a cosine and then a sine for each pair.
    """
    return CATALOG["RoPE"].step(x, angles)


class ConvState(NamedTuple):
    """The rows that `causal_conv1d` of K taps carries from one call to the next.

    `read` has the K - 1 rows before the call, and the last K - 1 go to `write`. Upstream also wants
    two scratch states, `window` and `tail`. Here the graph's own scratch memory serves instead.
    """

    read: Any
    write: Any
    window: Any = None
    tail: Any = None


def causal_conv1d(x: Any, taps: Any, state: ConvState) -> Handle:
    """Records a convolution of each column of `x` with its own K latest values.

    `taps` has the shape (K, columns), and `y[t] = sum(taps[j] * x[t - (K - 1) + j])`. `state`
    carries the last rows from one call to the next.

    It makes K products and K - 1 sums, and rounds each. The rows of `x` may be bounded.
    """
    require("state", state, ConvState, "a ConvState")
    carried = unwrap(state.read, "state.read"), unwrap(state.write, "state.write")
    return Handle(_core.causal_conv1d(unwrap(x, "x"), unwrap(taps, "taps"), *carried))
