"""The kernel library. Each factory declares a kernel for the current device."""

# isort: skip_file

from collections.abc import Callable
from typing import NoReturn

from ironsand import _core

from ._contract import KernelContract, Param, TensorLayout, Trace
from .activation import (
    bf16_exp, bf16_exp_ref, gelu, gelu_ref, relu_ref, silu, silu_ref, softmax, softmax_ref, swiglu,
)  # fmt: skip
from .conv import (
    bn_conv2dk1_i8, bn_conv2dk1_input_split_partial_put_ui8,
    bn_conv2dk1_input_split_partial_skip_get, bn_conv2dk1_partial_get_relu_i8,
    bn_conv2dk1_partial_put_i8, bn_conv2dk1_relu, bn_conv2dk1_relu_xy_pool_padded, bn_conv2dk1_skip,
    bn_conv2dk3, bn_conv2dk3_dw, bn_conv2dk3_dw_out_split, bn_fc_relu_ui16_pad, conv2dk1,
    conv2dk1_i8, conv2dk1_skip, conv2dk1_skip_init, conv2dk3, conv2dk14,
)  # fmt: skip
from .core import RoundingMode, conv_even, set_rounding
from .eltwise import add, add_sized, mul, mul_add, mul_sized, passthrough, relu, scale
from .linalg import cascade_mm, mm, mv
from .reduce import compute_max, reduce_add, reduce_max, reduce_min
from .vision import (
    add_weighted, bitwise_and, bitwise_or, filter2d, gray2rgba, rgba2gray, rgba2hue, threshold,
)  # fmt: skip

__all__ = [
    "KernelContract", "Param", "RoundingMode", "TensorLayout", "Trace",
    "add", "add_sized", "add_weighted", "bf16_exp",
    "bf16_exp_ref", "bitwise_and", "bitwise_or", "bn_conv2dk1_i8",
    "bn_conv2dk1_input_split_partial_put_ui8", "bn_conv2dk1_input_split_partial_skip_get",
    "bn_conv2dk1_partial_get_relu_i8", "bn_conv2dk1_partial_put_i8", "bn_conv2dk1_relu",
    "bn_conv2dk1_relu_xy_pool_padded", "bn_conv2dk1_skip", "bn_conv2dk3", "bn_conv2dk3_dw",
    "bn_conv2dk3_dw_out_split", "bn_fc_relu_ui16_pad", "cascade_mm", "compute_max", "conv2dk1",
    "conv2dk14", "conv2dk1_i8", "conv2dk1_skip", "conv2dk1_skip_init", "conv2dk3", "conv_even",
    "filter2d", "gelu", "gelu_ref", "gray2rgba", "mm", "mul", "mul_add", "mul_sized", "mv",
    "passthrough", "reduce_add", "reduce_max", "reduce_min", "relu", "relu_ref", "rgba2gray",
    "rgba2hue", "scale", "set_rounding", "silu", "silu_ref", "softmax", "softmax_ref", "swiglu",
    "threshold",
]  # fmt: skip

# Later releases of upstream have these too.
_NOT_BUILT = """
    zero clamp magnitude_f32 gelu_erf exp2f_vec
    log_f32 log10_clamp_f32 tanh sigmoid leaky_relu relu_sized gelu_sized silu_sized affine_cast
    axpy convert_copy expand limbs_f32 merge_rows patch_positions rope row_addresses transpose
    rms_norm rms_norm_eps layer_norm layer_norm_eps layer_norm_f32 layer_norm_affine_cast argmax
    argmax_combine fused_mm mm_bfp mm_bfp_shuffle cascade_mm_put mha mha_softmax prefill_fv
    mm_activation_epilogue q4nx_dequant mm_acc_dtype mm_stream_dims dwconv1d dwconv1d_channels_first
    dwconv1d_channels_last resize resample_peak resample_quantize sample_select sample_combine
    router_top_k experts selective_scan gated_delta_rule factories
"""


def __getattr__(name: str) -> Callable[..., NoReturn]:
    if name.removesuffix("_ref") not in _NOT_BUILT.split() and not name.startswith("flm_gemma4_"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def refuse(*args: object, **kwargs: object) -> NoReturn:
        _core.unsupported(f"kernels.{name}")

    return refuse
