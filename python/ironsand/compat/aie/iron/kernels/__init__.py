"""The kernel library. Each function declares a kernel for the current device.

The function's own arguments choose sizes and types. Its docstring shows how a worker then calls the
kernel, such as `(in, out, n)`, where `n` is the number of elements. A function whose name ends in
`_ref` computes the same result on the host, with NumPy.
"""

# isort: skip_file

from collections.abc import Callable
from typing import NoReturn

from ironsand import _core

from ._contract import KernelContract, Param, TensorLayout, Trace
from .activation import (
    bf16_exp, bf16_exp_ref, gelu, gelu_ref, relu_ref, silu, silu_ref, softmax, softmax_ref, swiglu,
    swiglu_ref,
)  # fmt: skip
from .conv import (
    bn_conv2dk1_i8, bn_conv2dk1_input_split_partial_put_ui8,
    bn_conv2dk1_input_split_partial_skip_get, bn_conv2dk1_partial_get_relu_i8,
    bn_conv2dk1_partial_put_i8, bn_conv2dk1_relu, bn_conv2dk1_relu_xy_pool_padded, bn_conv2dk1_skip,
    bn_conv2dk3, bn_conv2dk3_dw, bn_conv2dk3_dw_out_split, bn_fc_relu_ui16_pad, conv2dk1,
    conv2dk1_i8, conv2dk1_skip, conv2dk1_skip_init, conv2dk3, conv2dk14,
)  # fmt: skip
from .core import RoundingMode, conv_even, set_rounding
from .datamovement import (
    affine_cast, affine_cast_ref, axpy, axpy_ref, convert_copy, convert_copy_ref, expand,
    expand_ref, limbs_f32, limbs_f32_ref, limbs_f32_split, merge_rows, merge_rows_ref, rope,
    rope_ref, row_addresses, row_addresses_ref, transpose, transpose_ref,
)  # fmt: skip
from .eltwise import (
    add, add_ref, add_sized, mul, mul_add, mul_add_ref, mul_ref, mul_sized, passthrough, relu,
    scale, scale_ref,
)  # fmt: skip
from .linalg import cascade_mm, mm, mm_acc_dtype, mm_ref, mm_stream_dims, mv, mv_ref
from .norm import layer_norm, layer_norm_eps, layer_norm_ref, rms_norm, rms_norm_eps, rms_norm_ref
from .quant import q4nx_dequant, q4nx_dequant_ref
from .reduce import (
    compute_max, compute_max_ref, reduce_add, reduce_add_ref, reduce_max, reduce_max_ref,
    reduce_min, reduce_min_ref,
)  # fmt: skip
from .sample import sample_combine, sample_ref, sample_select
from .transformer import (
    layer_norm_affine_cast, layer_norm_affine_cast_ref, layer_norm_f32, layer_norm_f32_ref,
    mm_activation_epilogue, mm_activation_epilogue_ref,
)  # fmt: skip
from .vision import (
    add_weighted, bitwise_and, bitwise_or, filter2d, gray2rgba, gray2rgba_ref, rgba2gray, rgba2hue,
    threshold, threshold_ref,
)  # fmt: skip
from .zero import zero

__all__ = [
    "KernelContract", "Param", "RoundingMode", "TensorLayout", "Trace", "add", "add_ref",
    "add_sized", "add_weighted", "affine_cast", "affine_cast_ref", "axpy", "axpy_ref", "bf16_exp",
    "bf16_exp_ref", "bitwise_and", "bitwise_or", "bn_conv2dk1_i8",
    "bn_conv2dk1_input_split_partial_put_ui8", "bn_conv2dk1_input_split_partial_skip_get",
    "bn_conv2dk1_partial_get_relu_i8", "bn_conv2dk1_partial_put_i8", "bn_conv2dk1_relu",
    "bn_conv2dk1_relu_xy_pool_padded", "bn_conv2dk1_skip", "bn_conv2dk3", "bn_conv2dk3_dw",
    "bn_conv2dk3_dw_out_split", "bn_fc_relu_ui16_pad", "cascade_mm", "compute_max",
    "compute_max_ref", "conv2dk1", "conv2dk14", "conv2dk1_i8", "conv2dk1_skip",
    "conv2dk1_skip_init", "conv2dk3", "conv_even", "convert_copy", "convert_copy_ref", "expand",
    "expand_ref", "factories", "filter2d", "gelu", "gelu_ref", "gray2rgba", "gray2rgba_ref",
    "layer_norm", "layer_norm_affine_cast", "layer_norm_affine_cast_ref", "layer_norm_eps",
    "layer_norm_f32", "layer_norm_f32_ref", "layer_norm_ref", "limbs_f32", "limbs_f32_ref",
    "limbs_f32_split", "merge_rows", "merge_rows_ref", "mm", "mm_activation_epilogue",
    "mm_activation_epilogue_ref", "mm_ref", "mul", "mul_add", "mul_add_ref", "mul_ref", "mul_sized",
    "mv", "mv_ref", "passthrough", "q4nx_dequant", "q4nx_dequant_ref", "reduce_add",
    "reduce_add_ref", "reduce_max", "reduce_max_ref", "reduce_min", "reduce_min_ref", "relu",
    "relu_ref", "rgba2gray", "rgba2hue", "rms_norm", "rms_norm_eps", "rms_norm_ref", "rope",
    "rope_ref", "row_addresses", "row_addresses_ref", "sample_combine", "sample_ref",
    "sample_select", "scale", "scale_ref", "set_rounding", "silu", "silu_ref", "softmax",
    "softmax_ref", "swiglu", "swiglu_ref", "threshold", "threshold_ref", "transpose",
    "transpose_ref", "zero", "mm_acc_dtype", "mm_stream_dims",
]  # fmt: skip

# Later releases of upstream have these too, and most have a reference.
_NOT_BUILT = """
    clamp magnitude_f32 gelu_erf exp2f_vec log_f32 log10_clamp_f32 tanh sigmoid leaky_relu
    relu_sized gelu_sized silu_sized patch_positions argmax argmax_combine fused_mm mm_bfp
    mm_bfp_shuffle cascade_mm_put mha mha_softmax prefill_fv dwconv1d
    dwconv1d_channels_first dwconv1d_channels_last resize resample_peak resample_quantize
    router_top_k experts selective_scan gated_delta_rule decode_coded tanh_lut
    mm_activation_epilogue_lut exp64 nms
"""


def factories() -> list[str]:
    """The name of every function here that declares a kernel."""
    others = ("factories", "limbs_f32_split", "mm_acc_dtype", "mm_stream_dims")
    names = [name for name in __all__ if name.islower() and not name.endswith("_ref")]
    return [name for name in names if name not in others]


def __getattr__(name: str) -> Callable[..., NoReturn]:
    known = [*_NOT_BUILT.split(), *__all__]
    if name.removesuffix("_ref") not in known and not name.startswith("flm_gemma4_"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def refuse(*args: object, **kwargs: object) -> NoReturn:
        _core.unsupported(f"kernels.{name}")

    return refuse
