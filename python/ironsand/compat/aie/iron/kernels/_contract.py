"""What a kernel promises beyond the types of its arguments, so that a tool can run and judge it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, get_origin

import numpy as np
from numpy.typing import ArrayLike, NDArray

from aie.helpers.util import np_ndarray_type_get_shape
from aie.utils.compile.jit.markers import In, InOut, Out


class Param:
    """The role of a scalar, or of an array that is only read and is the same in every call."""


def _is_tensor_type(arg_type: Any) -> bool:
    return get_origin(arg_type) is np.ndarray


@dataclass(frozen=True)
class TensorLayout:
    """How a kernel wants one tile of an argument stored.

    Attributes:
        shape: The shape of a tile as the reference sees it.
        pack: Rearranges a stack of tiles, one for each call, into the stored order. None keeps the
            order.
        unpack: Turns a row of stored elements for each call back into tiles.
        stream: The access pattern with which a fifo makes this layout, if there is one.
        block: The shape of the blocks that a tile is stored in, if it has blocks.
    """

    shape: tuple[int, ...]
    pack: Callable[..., Any] | None = None
    unpack: Callable[..., Any] | None = None
    stream: Any = None
    block: tuple[int, ...] | None = None

    def encode(self, values: ArrayLike) -> NDArray[Any]:
        """Returns one row of stored elements for each tile in `values`."""
        tiles = np.reshape(values, (-1, *self.shape))
        return np.reshape(self.pack(tiles) if self.pack else tiles, (len(tiles), -1))

    def decode(self, values: ArrayLike, *, calls: int = 1) -> NDArray[Any]:
        """Returns the stored elements of `calls` tiles as an array of `(calls, *shape)`."""
        rows = np.reshape(values, (calls, -1))
        return np.asarray(self.unpack(rows)) if self.unpack else rows.reshape(calls, *self.shape)


@dataclass(frozen=True)
class Trace:
    """Says whether a kernel marks each call for a trace, with one `event0()` and one `event1()`.

    `shape` is "whole_call", "none" or "partial", and the last two come with a `reason`.
    """

    shape: str
    reason: str | None = None

    def __post_init__(self) -> None:
        if self.shape not in ("whole_call", "none", "partial"):
            raise ValueError(f"a trace shape is whole_call, none or partial, not {self.shape!r}")
        if (self.reason is None) != (self.shape == "whole_call"):
            raise ValueError("a trace has a reason unless its shape is whole_call")

    @classmethod
    def whole_call(cls) -> Trace:
        """Describes a kernel whose one pair of events surrounds all of each call."""
        return cls("whole_call")

    @classmethod
    def none(cls, reason: str) -> Trace:
        """Describes a kernel that marks no events, for the reason given."""
        return cls("none", reason)

    @classmethod
    def partial(cls, reason: str) -> Trace:
        """Describes a kernel whose events do not surround each call, for the reason given."""
        return cls("partial", reason)


@dataclass(init=False, unsafe_hash=True)
class KernelContract:
    """What a kernel promises, so that `KernelDesign` can run it and judge its results.

    Arguments of the kernel are known by their positions. A keyword that is not listed here is kept
    as an attribute, for other tools.

    Attributes:
        roles: `In`, `Out`, `InOut` or `Param` for each argument.
        reference: Computes the outputs on the host. It takes each input as `(calls, n)`, and each
            `Param` that is not bound.
        tolerance: How far a result may be from the reference's.
        ops_per_call: How many arithmetic operations one call makes.
        out_valid: How many elements at the start of an output mean something. By default, all.
        sample: `sample(rng, calls)` draws inputs, for a kernel that cannot take just any.
        acc_dtype: The type that sums are made in, which limits random integer inputs.
        reduction: How many terms one sum has.
        setup: Makes a kernel that the core calls once before this one, such as `conv_even`.
        stack_bytes: The size of the stack that the kernel needs.
        unsupported: Why one core cannot run this kernel on independent tiles, if it cannot.
        layouts: A `TensorLayout` or None for each argument.
        parameter_bindings: Pairs of the position of a `Param` and its fixed value.
        initializers: Pairs of the position of an `InOut` and a function, which takes this kernel
            and returns the one that clears that argument.
        out_offset: A position and a step. All calls then share one output, and that argument is
            given `call * step`.
        call_index: The position of an argument that is given the number of the call.
        trace: A `Trace` that says how the kernel marks its calls.
        uses_lut: Whether the kernel reads lookup tables. It is kept for other tools.
        alignments: Pairs of a position and the alignment that it needs. They are kept for other
            tools.
    """

    roles: tuple[type, ...]
    reference: Callable[..., Any] | None = None
    tolerance: Any = None
    ops_per_call: int | None = None
    out_valid: int | None = None
    sample: Callable[..., list[Any]] | None = None
    acc_dtype: Any = None
    reduction: int | None = None
    setup: Callable[[], Any] | None = None
    stack_bytes: int | None = None
    unsupported: str | None = None
    layouts: tuple[TensorLayout | None, ...] = ()
    parameter_bindings: tuple[tuple[int, Any], ...] = ()
    initializers: tuple[tuple[int, Callable[..., Any]], ...] = ()
    out_offset: tuple[int, int] | None = None
    call_index: int | None = None
    trace: Trace | None = None
    uses_lut: bool = False
    alignments: tuple[tuple[int, int], ...] = ()

    def __init__(
        self,
        roles: Sequence[type],
        *,
        parameter_bindings: Sequence[tuple[int, Any]] = (),
        **others: Any,
    ) -> None:
        self.roles, self.parameter_bindings = tuple(roles), tuple(parameter_bindings)
        vars(self).update(others)

    @property
    def out_indices(self) -> tuple[int, ...]:
        """The positions of the arguments that the kernel writes."""
        return tuple(i for i, role in enumerate(self.roles) if role in (Out, InOut))

    @property
    def out_index(self) -> int:
        """The position of the only argument that the kernel writes. Several are an error."""
        if len(self.out_indices) != 1:
            raise ValueError(f"the kernel has {len(self.out_indices)} outputs; use out_indices")
        return self.out_indices[0]

    @property
    def accumulates(self) -> bool:
        """Whether the kernel adds to what an output holds, which it does if it has an `InOut`."""
        return InOut in self.roles

    def reference_indices(self) -> list[int]:
        """The positions of the arguments that `reference` takes."""
        skipped = {*self.out_indices, *dict(self.parameter_bindings)}
        return [i for i in range(len(self.roles)) if i not in skipped]

    def validate_types(self, arg_types: Sequence[Any]) -> None:
        """Raises `ValueError` unless the contract is sound and fits a kernel of these types."""
        if len(arg_types) != len(self.roles):
            raise ValueError("roles must have one entry per argument")
        if self.layouts and len(self.layouts) != len(self.roles):
            raise ValueError("layouts must have one entry per argument")
        for i, (role, arg_type) in enumerate(zip(self.roles, arg_types, strict=True)):
            if role not in (In, Out, InOut, Param):
                raise ValueError(f"argument {i} has role {role!r}; use In, Out, InOut or Param")
            if role is not Param and not _is_tensor_type(arg_type):
                raise ValueError(f"argument {i}: scalar arguments require Param")
        self._require_roles("parameter_bindings", self.parameter_bindings, Param)
        self._require_roles("initializers", self.initializers, InOut)
        for i, value in self.parameter_bindings:
            shape = self._shape_of(i, arg_types[i])
            if np.size(value) != math.prod(shape) or (np.ndim(value) == 0) != (shape == ()):
                wanted = f"an array of shape {shape}" if shape else "a scalar"
                raise ValueError(f"argument {i} must be bound to {wanted}")

    def _require_roles(self, field: str, pairs: Sequence[tuple[int, Any]], wanted: type) -> None:
        allowed = {i for i, role in enumerate(self.roles) if role is wanted}
        if len(allowed.intersection(i for i, _ in pairs)) != len(pairs):
            raise ValueError(f"{field} must name distinct {wanted.__name__} arguments")

    def _layout_of(self, position: int) -> TensorLayout | None:
        return self.layouts[position] if self.layouts else None

    def _shape_of(self, position: int, arg_type: Any) -> tuple[int, ...]:
        """The shape of an argument as the reference sees it in one call."""
        if layout := self._layout_of(position):
            return layout.shape
        if not _is_tensor_type(arg_type):
            return ()
        return (math.prod(np_ndarray_type_get_shape(arg_type)),)
