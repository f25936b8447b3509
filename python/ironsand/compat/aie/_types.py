"""MLIR's classes of types. What they make is the NumPy type that every builder here takes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar, get_origin

import numpy as np

from aie.extras import types
from aie.helpers.util import np_ndarray_type_get_dtype, np_ndarray_type_get_shape
from ironsand import _core
from ironsand._dtypes import BY_NAME

__all__ = [
    "BF16Type", "F16Type", "F32Type", "F64Type", "IndexType", "IntegerType", "MemRefType",
    "ShapedType", "Type",
]  # fmt: skip


class _TypeClass(type):
    def __instancecheck__(cls: Any, instance: Any) -> bool:
        return bool(cls.isinstance(instance))


class Type(metaclass=_TypeClass):
    """The base of the type classes. `isinstance(t, Type)` holds for any element or array type."""

    _names: ClassVar[Sequence[str]] = tuple(BY_NAME)

    @classmethod
    def isinstance(cls, other: Any) -> bool:
        """Returns whether `other` is one of the NumPy types that this class stands for."""
        is_array = cls is Type and get_origin(other) is np.ndarray
        return is_array or any(other is BY_NAME[name] for name in cls._names)


class _Scalar(Type):
    def __init_subclass__(cls, name: str) -> None:
        cls._names = [name]

    @classmethod
    def get(cls, context: Any = None) -> type:
        """Returns the NumPy type that this class stands for. `context` is not used."""
        return BY_NAME[cls._names[0]]


class BF16Type(_Scalar, name="bfloat16"):
    """The type of bfloat16 numbers, which `get()` returns."""


class F16Type(_Scalar, name="float16"):
    """The type of float16 numbers, which `get()` returns."""


class F32Type(_Scalar, name="float32"):
    """The type of float32 numbers, which `get()` returns."""


class F64Type(_Scalar, name="float64"):
    """The type of float64 numbers, which `get()` returns."""


class IndexType(_Scalar, name="index"):
    """The type of loop variables and array indices, which `get()` returns."""


def _integer(prefix: str, width: int) -> type:
    name = "bool" if width == 1 else f"{prefix}{width}"
    if name not in BY_NAME:
        _core.unsupported(f"an integer of {width} bits")
    return BY_NAME[name]


class IntegerType(Type):
    """Makes integer types. `IntegerType(t)` tells the `width` in bits and the sign of one.

    Attributes:
        is_unsigned: Whether it is one of NumPy's unsigned types.
        is_signless: Whether it is any other, which MLIR writes without a sign.
        is_signed: Always False, as MLIR's explicitly signed types are not used.
    """

    _names = tuple(name for name in BY_NAME if name == "bool" or "int" in name)

    def __init__(self, cast_from: Any) -> None:
        self.width = 1 if cast_from is np.bool_ else 8 * np.dtype(cast_from).itemsize
        self.is_unsigned = np.dtype(cast_from).kind == "u"
        self.is_signless, self.is_signed = not self.is_unsigned, False

    @staticmethod
    def get_signless(width: int, context: Any = None) -> type:
        """Returns the signed NumPy integer type of `width` bits, or bool for one bit."""
        return _integer("int", width)

    get_signed = get_signless

    @staticmethod
    def get_unsigned(width: int, context: Any = None) -> type:
        """Returns the unsigned NumPy integer type of `width` bits, or bool for one bit."""
        return _integer("uint", width)


class MemRefType(Type):
    """`MemRefType.get` makes an array type, and `MemRefType(type)` takes one apart.

    Attributes:
        shape: The length of each axis, as a list.
        rank: The number of axes.
        element_type: The NumPy type of one element.
    """

    def __init__(self, cast_from: Any) -> None:
        self.shape = list(np_ndarray_type_get_shape(cast_from))
        self.element_type, self.rank = np_ndarray_type_get_dtype(cast_from), len(self.shape)

    @classmethod
    def isinstance(cls, other: Any) -> bool:
        """Returns whether `other` is an array type, written `np.ndarray[shape, dtype]`."""
        return get_origin(other) is np.ndarray

    @staticmethod
    def get(
        shape: Sequence[int], element_type: Any, layout: Any = None, memory_space: Any = None
    ) -> Any:
        """Returns the array type of that shape and element type.

        A `layout` is not supported. `memory_space` is not used, because a buffer's tile says where
        it lies.
        """
        if layout is not None:
            _core.unsupported("an array type with a layout")
        return types.memref(*shape, element_type)


ShapedType = MemRefType
