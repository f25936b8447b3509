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
    _names: ClassVar[Sequence[str]] = tuple(BY_NAME)

    @classmethod
    def isinstance(cls, other: Any) -> bool:
        is_array = cls is Type and get_origin(other) is np.ndarray
        return is_array or any(other is BY_NAME[name] for name in cls._names)


class _Scalar(Type):
    def __init_subclass__(cls, name: str) -> None:
        cls._names = [name]

    @classmethod
    def get(cls, context: Any = None) -> type:
        return BY_NAME[cls._names[0]]


# fmt: off
class BF16Type(_Scalar, name="bfloat16"): ...
class F16Type(_Scalar, name="float16"): ...
class F32Type(_Scalar, name="float32"): ...
class F64Type(_Scalar, name="float64"): ...
class IndexType(_Scalar, name="index"): ...
# fmt: on


def _integer(prefix: str, width: int) -> type:
    name = "bool" if width == 1 else f"{prefix}{width}"
    if name not in BY_NAME:
        _core.unsupported(f"an integer of {width} bits")
    return BY_NAME[name]


class IntegerType(Type):
    _names = tuple(name for name in BY_NAME if name == "bool" or "int" in name)

    def __init__(self, cast_from: Any) -> None:
        self.width = 1 if cast_from is np.bool_ else 8 * np.dtype(cast_from).itemsize
        self.is_unsigned = np.dtype(cast_from).kind == "u"
        self.is_signless, self.is_signed = not self.is_unsigned, False

    @staticmethod
    def get_signless(width: int, context: Any = None) -> type:
        return _integer("int", width)

    get_signed = get_signless

    @staticmethod
    def get_unsigned(width: int, context: Any = None) -> type:
        return _integer("uint", width)


class MemRefType(Type):
    """`MemRefType.get` makes an array type, and `MemRefType(type)` takes one apart."""

    def __init__(self, cast_from: Any) -> None:
        self.shape = list(np_ndarray_type_get_shape(cast_from))
        self.element_type, self.rank = np_ndarray_type_get_dtype(cast_from), len(self.shape)

    @classmethod
    def isinstance(cls, other: Any) -> bool:
        return get_origin(other) is np.ndarray

    @staticmethod
    def get(
        shape: Sequence[int], element_type: Any, layout: Any = None, memory_space: Any = None
    ) -> Any:
        """A buffer's tile says where it lies, so the memory space adds nothing."""
        if layout is not None:
            _core.unsupported("an array type with a layout")
        return types.memref(*shape, element_type)


ShapedType = MemRefType
