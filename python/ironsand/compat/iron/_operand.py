"""An operator's tensors, and the streams that carry them into and out of its design."""

from __future__ import annotations

import math
from typing import Any, Protocol

import numpy as np

from ._arguments import integer, require
from ._members import Member, OperandMember, PerCallMember, Select

# Two objects larger than this, for each of a few streams, would not fit a core.
_LARGEST_DOUBLE_BUFFERED_BYTES = 8192


class Owner(Protocol):
    """What an operand needs of its operator."""

    @property
    def _family(self) -> str: ...

    @property
    def _fields(self) -> dict[str, Any]: ...

    def _value_of(self, member: PerCallMember) -> Any: ...


def _per_call(dims: list[Any], length: Any, unit: int | None, repeats: Any) -> list[Any]:
    """A walk whose one run has `length * unit` elements, and is made `repeats` more times."""
    run = [dim for dim in dims if dim[0] != 1] or [(1, 1)]
    outer = run.pop(0) if len(run) == 4 or (len(run) > 1 and run[0][1] == 0) else (1, 0)
    if length is not None:
        inner = math.prod(size for size, _ in run[1:])
        steps, rest = divmod(integer("length_unit", unit, 1), inner)
        if rest:
            raise ValueError(f"length_unit must be whole steps of the pattern, of {inner} elements")
        run[0] = (length * steps, run[0][1])
    if repeats is not None:
        outer = (repeats + 1, outer[1])
    return [outer, *[(1, 0)] * (3 - len(run)), *run]


class Operand:
    """One tensor of an operator's call, with its `name`, `shape` and `dtype`.

    Its `fills` is true if the operator reads it, and its `drains` is true if the operator writes
    it.

    Attributes:
        elements: The product of the lengths in `shape`.
        nbytes: Its size in bytes.
        coded: Whether a call passes it as coded rows; see `aie.utils.coded`.
        logical_shape: Its shape before any coding.
        host_shape: Another name for `shape`.
        host_dtype: Another name for `dtype`.
    """

    def __init__(
        self,
        op: Owner,
        member: OperandMember,
        fills: bool,
        drains: bool,
        dtype: Any,
        shape: list[int],
        logical_shape: list[int],
        capacity: int | None,
    ) -> None:
        self.name, self.fills, self.drains = member.name, fills, drains
        self.dtype, self.shape, self.elements = dtype, tuple(shape), math.prod(shape)
        self.nbytes = self.elements * np.dtype(dtype).itemsize
        self.host_dtype, self.host_shape = self.dtype, self.shape
        self.coded, self.logical_shape = capacity is not None, tuple(logical_shape)
        self._op, self._member, self._capacity = op, member, capacity
        self._ends: list[Any] = []
        self._host: Any = None  # The sequence's argument, while that is traced.

    def __repr__(self) -> str:
        return f"<{self.name}: {np.dtype(self.dtype)} {self.shape}>"

    def device_form(self, logical: Any) -> Any:
        """An array as a call passes it: for a `coded` operand, its coded rows."""
        from aie.utils.coded import encode_rows

        if self._capacity is None:
            return logical
        return encode_rows(np.reshape(logical, self.logical_shape), self._capacity)

    def logical_form(self, stored: Any) -> Any:
        """The array that `device_form` was given. One that is not coded is returned as it is."""
        from aie.utils.coded import decode_rows

        if not self.coded or np.asarray(stored).dtype != np.uint8:
            return stored
        return decode_rows(np.reshape(stored, self.shape), self.logical_shape[-1])

    def _number(self, given: Any) -> Any:
        if isinstance(given, Select):
            return self._number(given.if_true if self._number(given.flag) else given.if_false)
        return self._op._fields[given.name] if isinstance(given, Member) else given

    @property
    def obj_shape(self) -> tuple[int, ...]:
        """The shape of the objects that stream."""
        declared = self._member.obj_shape
        if declared is None and self._op._family != "Operator":
            return (self._op._fields["tile_size"],)
        shape = self.shape if declared is None else tuple(map(self._number, declared))
        return (*shape[:-1], self.shape[-1]) if self.coded else shape

    @property
    def obj_type(self) -> Any:
        """The `np.ndarray[...]` type of the objects in the operand's fifos."""
        ndarray: Any = np.ndarray
        dtype: Any = np.dtype
        return ndarray[self.obj_shape, dtype[self.dtype]]

    @property
    def lanes(self) -> int:
        """How many parallel streams carry the operand, as its `per=` declares."""
        per = self._member.per or ()
        return int(math.prod(map(self._number, per if isinstance(per, (tuple, list)) else (per,))))

    @property
    def depth(self) -> int:
        """How many objects each of the operand's fifos is declared to hold."""
        return self._member.depth

    def bind(self, ends: Any) -> None:
        """In `build`: gives the operand the host's end of a fifo for each of its lanes."""
        from aie.iron.dataflow.objectfifo import ObjectFifoHandle

        ends = list(ends) if isinstance(ends, (tuple, list)) else [ends]
        if self._ends or len(ends) != self.lanes:
            raise ValueError(f"bind {self.name} once, to one end for each of {self.lanes} lanes")
        for end in ends:
            require("each of ends", end, ObjectFifoHandle, "a fifo's prod() or cons()")
        self._ends = ends

    def _bound_ends(self) -> list[Any]:
        if not self._ends:
            raise ValueError(f"build() must give {self.name} its fifos, or bind it")
        return self._ends

    def fifos(
        self,
        depth: int | None = None,
        *,
        readers: int | None = None,
        tiles: list[Any] | None = None,
        obj_type: Any = None,
        **options: Any,
    ) -> list[Any]:
        """Makes and binds a fifo for each lane, and returns the cores' ends.

        With `readers`, each lane gives a list of that many ends. With `tiles`, the lanes' shims,
        it returns the fifos themselves.
        """
        from aie.iron import ObjectFifo

        if readers is not None and (tiles is not None or self.drains):
            raise ValueError(f"readers= is for an input, without tiles=; not so for {self.name}")
        if depth is None:
            size = math.prod(self.obj_shape) * np.dtype(self.dtype).itemsize
            depth = self.depth if size <= _LARGEST_DOUBLE_BUFFERED_BYTES else 1
        shims = [{}] * self.lanes if tiles is None else [{"tile": tile} for tile in tiles]
        fifos = [
            ObjectFifo(
                obj_type or self.obj_type, depth=depth, **{"name": f"{self.name}_{lane}", **options}
            )
            for lane in range(len(shims))
        ]
        host, core = ("cons", "prod") if self.drains else ("prod", "cons")
        self.bind([getattr(fifo, host)(**shim) for fifo, shim in zip(fifos, shims, strict=True)])
        if tiles is not None:
            return fifos
        if readers is None:
            return [getattr(fifo, core)() for fifo in fifos]
        return [[fifo.cons() for _ in range(readers)] for fifo in fifos]

    def __getitem__(self, key: Any) -> Any:
        """The `TensorAccessPattern` of a part of the operand."""
        from aie.helpers.taplib import TensorAccessPattern

        keys = key if isinstance(key, tuple) else (key,)
        keys += (slice(None),) * (len(self.shape) - len(keys))
        offset, sizes, strides, stride = 0, [], [], self.elements
        for length, each in zip(self.shape, keys, strict=True):
            stride //= length
            taken = range(length)[each]
            run = taken if isinstance(taken, range) else range(taken, taken + 1)
            offset += run.start * stride
            sizes.append(len(run))
            strides.append(run.step * stride)
        return TensorAccessPattern(self.shape, offset, sizes, strides)

    def fill(self, tap: Any = None, *, source: Operand | None = None, **options: Any) -> Any:
        """In `sequence`: sends `tap`, or all, of this operand or of `source` into a `lane`."""
        return self._transfer("fill", source or self, tap, **options)

    def drain(self, tap: Any = None, *, dest: Operand | None = None, **options: Any) -> Any:
        """In `sequence`: receives `tap`, or all, of this operand or of `dest` from a `lane`."""
        return self._transfer("drain", dest or self, tap, **options)

    def _transfer(
        self,
        verb: str,
        memory: Operand,
        tap: Any,
        *,
        lane: int | None = None,
        offset_parameter: Any = None,
        length_parameter: Any = None,
        length_unit: int | None = None,
        repeat_parameter: Any = None,
        **options: Any,
    ) -> Any:
        require("source or dest", memory, Operand, "an operand of the operator")
        ends = self._bound_ends()
        if lane is None and self.lanes > 1:
            raise ValueError(f"{self.name} has {self.lanes} lanes; say which with lane=")
        if any(x is not None for x in (offset_parameter, length_parameter, repeat_parameter)):
            walk = tap or memory[:]
            offset, dims = walk.offset, [*zip(walk.sizes, walk.strides, strict=True)]
            if offset_parameter is not None:
                offset = self._op._value_of(offset_parameter) + offset
            if length_parameter is not None or repeat_parameter is not None:
                length, repeats = (
                    None if x is None else self._op._value_of(x)
                    for x in (length_parameter, repeat_parameter)
                )
                dims = _per_call(dims, length, length_unit, repeats)
            options.update(offset=offset, sizes=[x for x, _ in dims], strides=[x for _, x in dims])
        elif tap is not None:
            options["tap"] = tap
        return getattr(ends[integer("lane", lane or 0, -len(ends), len(ends) - 1)], verb)(
            memory._host, **options
        )
