"""Designs that apply `func` to every element.

`func` is a function of elements, or a kernel that is called for each tile as
`func(inputs..., out, params..., tile_size)`. A parameter is a number, or the type of one more
tensor of the call. In the older form, each tensor of the call is given in place of `tensor_ty`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, get_origin

import numpy as np

from aie import _building
from aie.ir import Module
from aie.iron.kernel import Kernel
from ironsand import _core


def _is_tensor(value: Any) -> bool:
    return (
        get_origin(value) is None
        and not isinstance(value, type)
        and bool(getattr(value, "shape", ()))
    )


def _array_type(value: Any) -> Any:
    if _is_tensor(value):
        return np.ndarray[tuple(value.shape), np.dtype[np.dtype(value.dtype).type]]  # type: ignore[misc]
    if get_origin(value) is not np.ndarray:
        raise TypeError(
            f"expected a type such as np.ndarray[(64,), np.dtype[np.int32]], not {value!r}"
        )
    return value


def _checked_module(design: _core.Design, trace_size: int) -> Module:
    if trace_size > 0:
        design = _core.with_cores_traced(design, trace_size)
    module = Module(_building.finished(design))
    module.verify()
    return module


def _build(
    design: Callable[..., _core.Design],
    func: Any,
    tensors: int,
    arguments: Sequence[Any],
    tile_size: int,
    trace_size: int = 0,
    num_channels: int = 1,
    pass_size: bool = True,
) -> Module:
    first, *rest = arguments
    if _is_tensor(first):
        others, rest = rest[: tensors - 1], rest[tensors - 1 :]
        if len(others) < tensors - 1 or not all(map(_is_tensor, others)):
            raise TypeError(f"expected {tensors} tensors, or one type for all of them")
        for other in others:
            if tuple(other.shape) != tuple(first.shape):
                _core.reject(f"shape {other.shape} doesn't match the first tensor's {first.shape}")
            if (dtype := np.dtype(other.dtype)) != np.dtype(first.dtype):
                _core.reject(f"dtype {dtype} doesn't match the first tensor's")
    params = [_array_type(param) if _is_tensor(param) else param for param in rest]
    operation = func._core if isinstance(func, Kernel) else func
    built = design(operation, _array_type(first), params, tile_size, num_channels, bool(pass_size))
    return _checked_module(built, trace_size)


def transform(
    func: Any, tensor_ty: Any, *params: Any, tile_size: int = 16, trace_size: int = 0
) -> Module:
    """Returns a design that applies `func` to a tensor on one core. Call it as `(in, out)`.

    Args:
        func: A Python function of elements, or a kernel that is called for each tile as
            `func(in, out, *params, tile_size)`.
        tensor_ty: The type of both tensors. The older form gives the tensors themselves.
        *params: Further arguments. Each is a number, or the type of one more tensor of the call.
        tile_size: How many elements the core takes at a time.
        trace_size: The bytes of an event trace of the core, or 0 for none.
    """
    return _build(_core.transform, func, 2, (tensor_ty, *params), tile_size, trace_size)


def _by_position(first: Any, rest: Sequence[Any], **options: Any) -> list[Any]:
    """After a type, the options may be given by position; after a tensor come more tensors."""
    if _is_tensor(first):
        return [(first, *rest), *options.values()]
    if len(rest) > len(options):
        raise TypeError(f"too many arguments: after the type come only {', '.join(options)}")
    return [(first,), *rest, *list(options.values())[len(rest) :]]


def transform_binary(
    func: Any, tensor_ty: Any, *rest: Any, tile_size: int = 16, trace_size: int = 0
) -> Module:
    """Works as `transform` does, for a `func` of two inputs. Call the design as `(a, b, out)`."""
    arguments = _by_position(tensor_ty, rest, tile_size=tile_size, trace_size=trace_size)
    return _build(_core.transform_binary, func, 3, *arguments)


def transform_parallel(
    func: Any,
    tensor_ty: Any,
    *params: Any,
    tile_size: int = 16,
    trace_size: int = 0,
    num_channels: int = 1,
    pass_size_to_kernel: bool = True,
) -> Module:
    """Works as `transform` does, on `num_channels` cores of every column.

    With `pass_size_to_kernel=False`, a kernel is not given `tile_size`.
    """
    options = (tile_size, trace_size, num_channels, pass_size_to_kernel)
    return _build(_core.transform_parallel, func, 2, (tensor_ty, *params), *options)


def transform_parallel_binary(
    func: Any,
    tensor_ty: Any,
    *rest: Any,
    tile_size: int = 16,
    trace_size: int = 0,
    num_channels: int = 1,
    pass_size_to_kernel: bool = True,
) -> Module:
    """Works as `transform_parallel` does, for two inputs. Call the design as `(a, b, out)`."""
    arguments = _by_position(
        tensor_ty,
        rest,
        tile_size=tile_size,
        trace_size=trace_size,
        num_channels=num_channels,
        pass_size_to_kernel=pass_size_to_kernel,
    )
    return _build(_core.transform_parallel_binary, func, 3, *arguments)


def _transform_gen(
    func: Any, inputs: Sequence[Any], output: Any, *params: Any, **options: Any
) -> Module:
    """`transform` or `transform_binary`, for a list of input tensors."""
    design = _by_inputs(inputs, transform, transform_binary)
    return design(func, *inputs, output, *params, **options)


def _transform_parallel_gen(
    func: Any, inputs: Sequence[Any], output: Any, *params: Any, **options: Any
) -> Module:
    """`transform_parallel` or `transform_parallel_binary`, for a list of input tensors."""
    design = _by_inputs(inputs, transform_parallel, transform_parallel_binary)
    return design(func, *inputs, output, *params, **options)


def _by_inputs(inputs: Sequence[Any], *designs: Callable[..., Module]) -> Callable[..., Module]:
    if not 1 <= len(inputs) <= len(designs):
        _core.unsupported(f"a transform of {len(inputs)} inputs")
    return designs[len(inputs) - 1]


def make_param_descriptor(tensor_ty: Any) -> Any:
    """Stands for one more tensor of the call among `params`, as its type does."""
    return _array_type(tensor_ty)
