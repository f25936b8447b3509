"""Ready-made designs for the current device, and loops over rows for use inside a worker."""

from .conv_pipeline import row_at_a_time, row_at_a_time_tiled, row_at_a_time_with_skip, sliding_3row
from .for_each import for_each, for_each_typed
from .kernel_design import KernelDesign
from .reduce import reduce, reduce_typed
from .transform import (
    transform,
    transform_binary,
    transform_binary_typed,
    transform_parallel,
    transform_parallel_binary,
    transform_parallel_binary_typed,
    transform_parallel_typed,
    transform_typed,
)

__all__ = [
    "KernelDesign",
    "for_each", "for_each_typed", "reduce", "reduce_typed", "row_at_a_time", "row_at_a_time_tiled",
    "row_at_a_time_with_skip", "sliding_3row", "transform", "transform_binary",
    "transform_binary_typed", "transform_parallel", "transform_parallel_binary",
    "transform_parallel_binary_typed", "transform_parallel_typed", "transform_typed",
]  # fmt: skip
