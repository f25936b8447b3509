"""What a graph's body computes with: handles, and the weights and states that a graph holds."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from ml_dtypes import bfloat16

from ironsand import _core

from ._arguments import (
    array_of,
    dtype_of,
    integer,
    integers,
    items,
    require,
    require_callable,
    shown,
    wrong,
)
from ._sources import Sources, recording_sources

Array = np.ndarray[Any, Any]
"""Any NumPy array, for use in annotations."""
_SIGNS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "power": "**", "matmul": "@"}
# NumPy's functions of one array, in terms of what a handle has.
_UNARY: dict[str, Callable[[Any], Handle]] = {
    "exp": lambda x: Handle(_core.exp(unwrap(x))),
    "sqrt": lambda x: _arithmetic("**", x, 0.5),
    "square": lambda x: _arithmetic("**", x, 2),
    "negative": lambda x: _arithmetic("*", x, -1),
}


def _spread(name: str, given: Sequence[Any], largest: int = 2**62) -> list[int]:
    """`f(2, 3)` and `f((2, 3))` alike."""
    return integers(name, given[0] if len(given) == 1 else given, -largest, largest)


def _position(value: Any) -> Any:
    if isinstance(value, _core.Expression):
        return value
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(
            f"a handle is indexed by integers, slices and per-call values, not {shown(value)}"
        )
    return _core.Expression(max(-(2**60), min(int(value), 2**60)))


def _subscript(key: Any) -> Any:
    if not isinstance(key, slice):
        return _position(key)
    start, stop = (None if end is None else _position(end) for end in (key.start, key.stop))
    return (start, stop, 1 if key.step is None else integer("a slice's step", key.step))


class _Tensor:
    """What handles, weights and states share."""

    _handle: _core.Handle

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis. A bounded axis has its full length here."""
        return tuple(self._handle.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The NumPy type of one element."""
        dtype: np.dtype[Any] = np.dtype(self._handle.dtype)
        return dtype

    @property
    def name(self) -> str:
        """What messages and reports call the whole tensor."""
        return self._handle.name

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._handle})"

    def _in_body(self) -> _core.Handle:
        if not _core.is_recording():
            raise TypeError(f"{self!r} holds no values here; use it inside a graph's body")
        return unwrap(self)

    def __getitem__(self, key: Any) -> Handle:
        handle = self._in_body()
        if isinstance(key, (np.ndarray, list)):
            ids = np.asarray(key)
            if ids.dtype.kind not in "iu":
                raise TypeError(f"rows are chosen by integers, not {ids.dtype}")
            if isinstance(key, np.ndarray) and (sources := recording_sources.get()) is not None:
                sources.note_array(key)
                sources.note_copy(ids)
            key = ids.astype(np.int64) + (ids < 0) * (self.shape or (0,))[0]
        if isinstance(key, (np.ndarray, _Tensor)):
            return Handle(handle.rows(unwrap(key)))
        keys = list(key) if isinstance(key, tuple) else [key]
        gaps = [axis for axis, each in enumerate(keys) if each is ...]
        if len(gaps) > 1:
            raise IndexError("an index can have only one ellipsis")
        for axis in gaps:
            keys[axis : axis + 1] = [slice(None)] * (len(self.shape) - len(keys) + 1)
        part = Handle(handle.index([_subscript(each) for each in keys]))
        part._origin = (self, key)
        return part

    def __setitem__(self, key: Any, value: Any) -> None:
        # `state[key] += x` ends by assigning the updated view to itself.
        origin = value._origin if isinstance(value, Handle) and value._is_updated else None
        if origin is not None and origin[0] is self and origin[1] is key:
            return
        destination = self[key]._handle
        copy = next(kind for kind in _core.catalog() if kind.name == "Copy")
        _core.step(copy, [unwrap(value, "the value that is assigned"), destination], {})

    def reshape(self, *shape: Any) -> Handle:
        """Returns a handle of the same elements in another shape, as NumPy's method does."""
        return Handle(self._in_body().reshape(_spread("shape", shape)))

    def transpose(self, *axes: Any) -> Handle:
        """Returns a view with the axes in the order given, or by default in reverse."""
        return Handle(self._in_body().transpose(_spread("axes", axes, 2**30)))

    @property
    def T(self) -> Handle:
        """A view of the tensor with its axes in reverse order."""
        return self.transpose()

    def at(self, tap: Any, shape: Sequence[int], **per_call: Any) -> Handle:
        """The elements that a `TensorAccessPattern` visits, as a view of `shape`."""
        for name, value in per_call.items():
            if value is not None:
                raise NotImplementedError(f"at({name}=) is not built; slice the view instead")
        if not hasattr(tap, "transformation_dims"):
            raise wrong("tap", tap, "a TensorAccessPattern")
        view = self._in_body().at(tap.offset, tap.transformation_dims)
        return Handle(view.reshape(integers("shape", shape)))


class _Arithmetic(_Tensor):
    """What handles and states share: each operator records a step."""

    # An in-place operator has written to it, so a body may return it as it would a result.
    _is_updated = False

    def __array_ufunc__(self, ufunc: Any, method: str, *sides: Any, **options: Any) -> Handle:
        if "out" in options:
            raise TypeError("only a state can be updated in place, and an array is a weight")
        name = ufunc.__name__
        if method != "__call__" or options or name not in _SIGNS | _UNARY:
            raise TypeError(f"numpy.{name} cannot be recorded; use an operator's step")
        return _UNARY[name](*sides) if name in _UNARY else _arithmetic(_SIGNS[name], *sides)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        # NumPy's own code for the others calls a method, such as `sum`, or reads an attribute.
        own = {np.concatenate: concatenated, np.broadcast_to: _broadcast}
        return own.get(function, function.__wrapped__)(*args, **options)

    def sum(
        self, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False
    ) -> Handle:
        """Records the sum over one axis, several or all. It adds in float32, and rounds once."""
        return self._reduced("sum", axis, keepdims, dtype=dtype, out=out)

    def mean(
        self, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False
    ) -> Handle:
        """Records the mean, as `sum` does the sum. A bounded axis counts only up to its bound."""
        return self._reduced("mean", axis, keepdims, dtype=dtype, out=out)

    def max(self, axis: Any = None, out: Any = None, keepdims: bool = False) -> Handle:
        """The greatest value over one axis, several or all, or NaN if there is one."""
        return self._reduced("max", axis, keepdims, out=out)

    def _reduced(self, name: str, axis: Any, keepdims: bool, **unbuilt: Any) -> Handle:
        for option, value in unbuilt.items():
            if value is not None:
                raise NotImplementedError(f"{name}({option}=) is not built")
        axes = [] if axis is None else integers("axis", axis, -(2**30), 2**30)
        if axis is not None and not axes:
            return self.astype(self.dtype)
        keeps = require("keepdims", keepdims, (bool, np.bool_), "True or False")
        return Handle(_core.reduce(name, self._in_body(), axes, bool(keeps)))

    def astype(self, dtype: Any) -> Handle:
        """A copy in another dtype. A float rounds to nearest, or towards zero for an integer."""
        return Handle(_core.astype(self._in_body(), dtype_of("dtype", dtype)))

    def __neg__(self) -> Handle:
        return _arithmetic("*", self, -1)

    def _update(self, sign: str, other: Any) -> Any:
        """A state changes in place. Any other handle stays as it is, and gives a new one."""
        target = self._in_body()
        if target.role != "state":
            return _arithmetic(sign, self, other)
        _core.update(target, lambda old: _arithmetic(sign, Handle(old), other)._handle)
        self._is_updated = True
        return self

    @staticmethod
    def _forms(sign: str) -> tuple[Callable[[Any, Any], Any], ...]:
        return (
            lambda self, other: _arithmetic(sign, self, other),
            lambda self, other: _arithmetic(sign, other, self),
            lambda self, other: self._update(sign, other),
        )

    __add__, __radd__, __iadd__ = _forms("+")
    __sub__, __rsub__, __isub__ = _forms("-")
    __mul__, __rmul__, __imul__ = _forms("*")
    __truediv__, __rtruediv__, __itruediv__ = _forms("/")
    __pow__, __rpow__, __ipow__ = _forms("**")
    __matmul__, __rmatmul__, __imatmul__ = _forms("@")


class Handle(_Arithmetic):
    """A tensor of a graph, or a part of one. Each operation on it records a step."""

    # The tensor and the key that it was indexed from, if it was.
    _origin: tuple[_Tensor, Any] | None = None

    def __init__(self, handle: _core.Handle) -> None:
        self._handle = handle

    @property
    def role(self) -> str:
        """The tensor's use in its graph: "input", "output", "intermediate", "weight" or "state"."""
        return self._handle.role

    @property
    def elements(self) -> int:
        """The product of the lengths in `shape`."""
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        """The size of all the elements together, in bytes."""
        return self.elements * self.dtype.itemsize

    @property
    def valid(self) -> dict[int, _core.Expression]:
        """For each bounded axis, how much of it a call uses."""
        return self._handle.bounds

    def __array__(self, *_: Any, **__: Any) -> Array:
        raise TypeError(f"{self!r} holds no values; return it, or pass it to iron.on_host")

    def __bool__(self) -> bool:
        raise TypeError(f"{self!r} holds no values, so a body cannot test it")


def _arithmetic(sign: str, left: Any, right: Any) -> Handle:
    if sign == "@":
        return Handle(_core.matmul(unwrap(left, "each side of @"), unwrap(right, "each side of @")))

    def term(side: Any) -> Any:
        is_number = isinstance(side, (numbers.Real, bfloat16)) and not isinstance(side, bool)
        return (
            float(side) if is_number else unwrap(side, f"each side of {sign} that is not a number")
        )

    return Handle(_core.arithmetic(sign, term(left), term(right)))


def concatenated(arrays: Any, axis: Any = 0) -> Handle:
    """`numpy.concatenate`, as steps."""
    parts = [unwrap(x, "each part") for x in items("parts", arrays, "a list of handles")]
    return Handle(_core.concatenate(parts, integer("axis", axis, -(2**30), 2**30)))


def _broadcast(array: Any, shape: Any) -> Handle:
    return Handle(unwrap(array).broadcast_to(integers("shape", shape)))


class State(_Arithmetic):
    """A tensor that starts as zeros and keeps its contents from call to call.

    Make it with `iron.state`, and hold it in an attribute of the graph.
    """

    def __init__(self, shape: Any, dtype: Any = bfloat16, name: str | None = None) -> None:
        self._handle = _core.state(dtype_of("dtype", dtype), integers("shape", shape))
        self._is_named = name is not None
        if name is not None:
            self._handle.name = require("name", name, str, "a string")

    @property
    def host(self) -> Array | None:
        """Its contents in `Graph.reference`, once that has run."""
        return self._handle.host


class Weight(_Tensor):
    """A read-only tensor that a body can index per call."""

    def __init__(self, array: Any) -> None:
        self._array = array_of("array", array)
        self._handle = _core.weight(self._array)

    @property
    def array(self) -> Array:
        """The values that steps read. Change them in place, or replace the whole weight."""
        return self._array

    @array.setter
    def array(self, array: Any) -> None:
        # `weight.array *= 2` ends by assigning the array to itself.
        if array is not self._array:
            raise TypeError(
                "a weight keeps its array; write `.array[...] = values`, or make another"
            )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.array, dtype) if copy else np.asarray(self.array, dtype)


class Param(Array):
    """A read-only weight that is also a NumPy array. Views of it are views of the same weight."""

    _whole: _core.Handle | None

    def __array_finalize__(self, source: Any) -> None:
        self._whole = getattr(source, "_whole", None)
        if isinstance(source, Param) and not np.may_share_memory(self, source):
            _note_values_taken(source)

    def __array_wrap__(self, array: Any, context: Any = None, *others: Any) -> Any:
        for side in context[1] if context else (self,):
            _note_values_taken(side)
        return super().__array_wrap__(array, context, *others)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        result = super().__array_function__(function, types, args, options)
        if recording_sources.get() is not None and isinstance(result, np.ndarray):
            for given in (*args, *options.values()):
                for each in given if isinstance(given, (list, tuple)) else (given,):
                    if isinstance(each, Param) and not np.may_share_memory(result, each):
                        _note_values_taken(each)
        return result

    def __getitem__(self, key: Any) -> Any:
        keys = key if isinstance(key, tuple) else (key,)
        parts = (p for k in keys for p in ((k.start, k.stop) if isinstance(k, slice) else (k,)))
        if any(isinstance(part, (Handle, _core.Expression)) for part in parts):
            return Handle(unwrap(self))[key]
        part = super().__getitem__(key)
        if not isinstance(part, np.ndarray):
            _note_values_taken(self)
        return part

    @staticmethod
    def _outside_bodies(method: Callable[..., Any]) -> Any:
        """In a body, a write would happen once, when it is recorded, and to the user's array."""

        def write(self: Param, *arguments: Any) -> Any:
            if _core.is_recording() and _is_view_of_weight(self):
                raise TypeError("a body cannot change a weight; keep what changes in an iron.state")
            return method(self, *arguments)

        return write

    @staticmethod
    def _taking_values(method: Callable[..., Any]) -> Any:
        def take(self: Param, *arguments: Any, **options: Any) -> Any:
            _note_values_taken(self)
            return method(self, *arguments, **options)

        return take

    item = _taking_values(np.ndarray.item)
    tolist = _taking_values(np.ndarray.tolist)
    __bool__ = _taking_values(np.ndarray.__bool__)
    __float__ = _taking_values(np.ndarray.__float__)
    __int__ = _taking_values(np.ndarray.__int__)

    fill = _outside_bodies(np.ndarray.fill)
    __setitem__ = _outside_bodies(np.ndarray.__setitem__)
    __iadd__ = _outside_bodies(np.ndarray.__iadd__)
    __isub__ = _outside_bodies(np.ndarray.__isub__)
    __imul__ = _outside_bodies(np.ndarray.__imul__)
    __itruediv__ = _outside_bodies(np.ndarray.__itruediv__)
    __ipow__ = _outside_bodies(np.ndarray.__ipow__)
    __imatmul__ = _outside_bodies(np.ndarray.__imatmul__)


def _is_view_of_weight(array: Array) -> bool:
    whole = getattr(array, "_whole", None)
    return whole is not None and np.may_share_memory(array, whole.host)


def _note_values_taken(array: Any) -> None:
    """NumPy has computed something from `array`, which a change to a weight must compute again."""
    sources = recording_sources.get()
    if sources is not None and isinstance(array, Param) and _is_view_of_weight(array):
        sources.note_copy(np.asarray(array))


def _note_read_in_place(weight: _core.Handle) -> None:
    if (sources := recording_sources.get()) is not None:
        sources.weights.add(id(weight))


def note_if_no_step_reads(held: Any, sources: Sources) -> None:
    """For what a body names. `np.array(weight)` takes its values with no word to the weight."""
    if isinstance(held, Param | Weight):
        whole = held._whole if isinstance(held, Param) else held._handle
        if id(whole) not in sources.weights and sources.is_worth_comparing(np.asarray(held)):
            sources.note_copy(np.asarray(held))


class Unbound:
    """The place of a param that `Graph.load_state_dict` will bind."""

    def __init__(self, shape: Sequence[int], dtype: Any) -> None:
        self.shape, self.dtype = tuple(shape), np.dtype(dtype)

    def __repr__(self) -> str:
        return f"param({self.shape}, dtype={self.dtype})"


# What a graph can hold.
HELD = (Param, State, Weight, Unbound)


def param(*given: Any, dtype: Any = None, source: Any = None) -> Any:
    """Returns a weight that views the array given.

    Given only a shape, it returns a place that `Graph.load_state_dict` fills later. Hold either in
    an attribute of the graph.
    """
    if source is not None:
        raise NotImplementedError("param(source=) is not built; rename the tensor in the tree")
    dtype = None if dtype is None else dtype_of("dtype", dtype)
    if len(given) != 1 or isinstance(given[0], (numbers.Integral, tuple)):
        return Unbound(_spread("shape", given), bfloat16 if dtype is None else dtype)
    is_weight = isinstance(given[0], Param) and _is_view_of_weight(given[0])
    if is_weight and (dtype is None or dtype == given[0].dtype):
        return given[0]
    array = array_of("a param's array", given[0], dtype)
    held = array.view(Param)
    held._whole = _core.weight(array)
    return held


def _view_of_array(array: Array) -> _core.Handle:
    whole = getattr(array, "_whole", None)
    if whole is not None and whole.dtype == array.dtype and np.may_share_memory(array, whole.host):
        start = array.__array_interface__["data"][0] - whole.host.__array_interface__["data"][0]
        steps = [divmod(step, array.itemsize) for step in (start, *array.strides)]
        if all(step >= 0 and rest == 0 for step, rest in steps):
            offset, *strides = (step for step, _ in steps)
            view: _core.Handle = whole.at(offset, list(zip(array.shape, strides, strict=True)))
            _note_read_in_place(whole)
            return view
    is_transposed = array.ndim == 2 and not array.flags.c_contiguous and array.flags.f_contiguous
    if (sources := recording_sources.get()) is not None:
        sources.note_array(array)
        if not (array.flags.c_contiguous or is_transposed):
            sources.note_copy(np.asarray(array))
    return _core.weight(array.T).transpose([]) if is_transposed else _core.weight(array)


def unwrap(operand: Any, name: str = "each operand of a step") -> _core.Handle:
    """The handle of anything that a step can take. A bare array becomes an unnamed weight."""
    if isinstance(operand, _Tensor):
        if isinstance(operand, Weight):
            _note_read_in_place(operand._handle)
        return operand._handle
    if isinstance(operand, np.ndarray):
        return _view_of_array(operand)
    if isinstance(operand, Unbound):
        raise TypeError(f"{operand!r} has no values yet; call load_state_dict first")
    raise wrong(name, operand, "a handle, a weight, a state or an array")


def is_tensor(value: Any) -> bool:
    return isinstance(value, (_Tensor, np.ndarray, Unbound))


def clamp(x: Any, lo: int | None = None, hi: int | None = None) -> Any:
    """Returns a per-call value, or an integer, kept from `lo` to `hi`. None leaves a side open."""
    if not isinstance(x, (_core.Expression, numbers.Integral)):
        raise wrong("x", x, "a per-call value or an integer")
    low = None if lo is None else integer("lo", lo)
    clamped = _position(x).clamp(low, None if hi is None else integer("hi", hi))
    return clamped if isinstance(x, _core.Expression) else clamped.constant


def on_host(fn: Callable[..., Any], *reads: Any, writes: Sequence[Any] = ()) -> None:
    """Runs `fn(*reads, *writes)` on NumPy arrays between two steps. `writes` are states."""

    def run(arrays: Sequence[Array]) -> None:
        for array in arrays[: len(reads)]:
            array.flags.writeable = False
        fn(*arrays)

    require_callable("fn", fn)
    written = [unwrap(x, "each of writes") for x in items("writes", writes, "a list of states")]
    _core.on_host(run, [unwrap(x, "each of reads") for x in reads], written)
