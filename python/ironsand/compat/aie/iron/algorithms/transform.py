"""The older path and names of the transforms."""

from ._transform import _transform_gen as _transform_gen
from ._transform import _transform_parallel_gen as _transform_parallel_gen
from ._transform import make_param_descriptor as make_param_descriptor
from ._transform import transform as transform
from ._transform import transform_binary as transform_binary
from ._transform import transform_parallel as transform_parallel
from ._transform import transform_parallel_binary as transform_parallel_binary

transform_typed = transform
transform_binary_typed = transform_binary
transform_parallel_typed = transform_parallel
transform_parallel_binary_typed = transform_parallel_binary
