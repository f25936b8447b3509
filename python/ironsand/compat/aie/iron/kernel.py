"""Functions in C++ that workers call."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cached_property
from typing import Any, ClassVar, TypeVar, get_args

import numpy as np

from aie.helpers.util import np_ndarray_type_get_dtype, np_ndarray_type_get_shape
from aie.iron._contract_methods import ContractMethods
from aie.iron.buffer import Buffer
from ironsand import _core as core

_K = TypeVar("_K", bound="Kernel")
_Path = str | os.PathLike[str]
# It spares a kernel the findings that hold only under Peano.
_CHESS_FLAG = "-DIRONSAND_CHESS"


class ObjectFile:
    """A compiled file of kernels, such as "scale.o". `bind` makes a `Kernel` of a symbol in it.

    Attributes:
        object_file_name: The path of the file.
        name: The same path.
        symbol_prefix: What the object puts before each symbol of its source, or None.
        link_with_mode: "merge" asks a device's compiler to merge it into the core's own code.
    """

    def __init__(
        self,
        object_file_name: _Path,
        *,
        symbol_prefix: str | None = None,
        link_with_mode: str | None = None,
    ) -> None:
        self.name = self.object_file_name = os.fspath(object_file_name)
        self.symbol_prefix, self.link_with_mode = symbol_prefix, link_with_mode
        self._source = core.KernelSource(object_file=self.name)

    def resolve_symbol(self, name: str) -> str:
        """Returns `name` as the object spells it, behind the object's `symbol_prefix` if any."""
        return f"{self.symbol_prefix}_{name}" if self.symbol_prefix else name

    def bind(self, name: str, arg_types: Iterable[Any] | None = None, **options: Any) -> Kernel:
        """Returns the `Kernel` for this object's function `name`, with those argument types."""
        return Kernel(self.resolve_symbol(name), self, arg_types, **options)


KernelObject = ObjectFile


class Kernel:
    """A C++ function in an object file, which a worker's body calls like a Python function.

    The object itself need not exist. The code that runs here comes from an `ExternalFunction` that
    makes that object, from a source file with the same stem, or from the built-in kernels.

    Attributes:
        link_with_mode: "merge" asks a device's compiler to merge it into the core's own code.
    """

    stack_size_override: int | None = None
    """The bytes of stack that a device's compiler should assume in place of its own estimate."""

    def __init__(
        self,
        name: str,
        object_file_name: _Path | ObjectFile | None = None,
        arg_types: Iterable[Any] | None = None,
        *,
        link_with_mode: str | None = None,
        stack_size_override: int | None = None,
        bin_name: _Path | None = None,
    ) -> None:
        """Declares the function `name`.

        `arg_types` has an array or scalar type for each argument. `bin_name` is the older name of
        `object_file_name`.
        """
        given = object_file_name or bin_name
        if given is None:
            raise TypeError(f"kernel '{name}' needs an object_file_name")
        source = (given if isinstance(given, ObjectFile) else ObjectFile(given))._source
        # A source defines its symbols without the prefix that its object gives them.
        if source.symbol_prefix:
            name = name.removeprefix(f"{source.symbol_prefix}_")
        self._declare(name, arg_types, source)
        self.link_with_mode, self.stack_size_override = link_with_mode, stack_size_override

    def _declare(self, name: str, types: Iterable[Any] | None, source: core.KernelSource) -> None:
        self._arg_types = list(types or ())
        self._core = core.Kernel(name, self._arg_types, source)

    @classmethod
    def _wrap(cls: type[_K], kernel: core.Kernel) -> _K:
        wrapped = cls.__new__(cls)
        wrapped._core, wrapped._arg_types, wrapped.link_with_mode = kernel, kernel.parameters, None
        return wrapped

    @property
    def name(self) -> str:
        """The symbol of the C++ function."""
        return self._core.symbol

    _name = name

    @property
    def object_file_name(self) -> str:
        """The path of the object that holds the function on a device."""
        return self._core.source.object_file

    bin_name = _object_file_name = object_file_name

    @property
    def object_file(self) -> ObjectFile:
        """The kernel's `ObjectFile`, with which to `bind` other functions of the same source."""
        result = ObjectFile(self.object_file_name, link_with_mode=self.link_with_mode)
        result._source = self._core.source
        result.symbol_prefix = result._source.symbol_prefix or None
        return result

    def arg_types(self) -> list[Any]:
        """Returns the declared type of each argument, in order."""
        return list(self._arg_types)

    def _array_type(self, index: int) -> Any:
        if index >= len(self._arg_types) or not get_args(self._arg_types[index]):
            core.reject(f"kernel '{self.name}' has no array argument at index {index}")
        return self._arg_types[index]

    def arg_shape(self, arg_index: int = 0) -> tuple[int, ...]:
        """Returns the shape of the array argument at `arg_index`."""
        return np_ndarray_type_get_shape(self._array_type(arg_index))

    def arg_dtype(self, arg_index: int = 0) -> np.dtype[Any]:
        """Returns the element type of the array argument at `arg_index`."""
        dtype: np.dtype[Any] = np.dtype(np_ndarray_type_get_dtype(self._array_type(arg_index)))
        return dtype

    def tile_size(self, arg_index: int = 0) -> int:
        """Returns the length of the first axis of the array argument at `arg_index`."""
        return self.arg_shape(arg_index)[0]

    def resolve(self, loc: Any = None, ip: Any = None) -> None:
        """Does nothing, since a kernel joins a design when it is used."""

    def __call__(self, *args: Any) -> None:
        self._core(*(arg._core if isinstance(arg, Buffer) else arg for arg in args))

    @cached_property
    def _declaration(self) -> tuple[Any, ...]:
        source = self._core.source
        where = (source.file, source.text, source.object_file, source.symbol_prefix)
        return (self.name, *where, *source.include_dirs, *source.flags, *self._core.parameters)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Kernel) and self._declaration == other._declaration

    def __hash__(self) -> int:
        return hash(self._declaration)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"


class ExternalFunction(Kernel, ContractMethods):
    """A kernel with its C++ source, which the host's compiler builds when a design is loaded.

    Args:
        name: The symbol of the function, which the source declares `extern "C"`.
        object_file_name: The object that it is built into, which a `Kernel` can name too.
        source_file: The path of the source.
        source_string: The source itself, in place of a file.
        arg_types: An array or scalar type for each argument.
        include_dirs: The folders in which the compiler looks for headers.
        compile_flags: Further flags for the compiler, such as "-DSIZE=64".
        symbol_prefix: Goes before the object's symbols, so that two builds of a source can coexist.
        use_chess: Says that Chess, not Peano, builds it for a device, so that warnings which hold
            only for Peano are left out.
        inline: Asks a device's compiler to merge the kernel into the core's own code.
        contract: A `KernelContract`, with which `KernelDesign` can run and judge the kernel.
    """

    # Those that were declared since the last design began to be generated.
    _instances: ClassVar[set[ExternalFunction]] = set()
    _compiled = _names_object = False

    def __init__(
        self,
        name: str,
        object_file_name: _Path | None = None,
        source_file: _Path | None = None,
        source_string: str | None = None,
        arg_types: Iterable[Any] | None = None,
        include_dirs: Iterable[_Path] | None = None,
        compile_flags: Iterable[str] | None = None,
        *,
        symbol_prefix: str | None = None,
        use_chess: bool = False,
        inline: bool = False,
        contract: Any = None,
        stack_size_override: int | None = None,
    ) -> None:
        if not source_file and not source_string:
            core.reject(f"kernel '{name}' needs a source_file or a source_string")
        if inline and use_chess:
            core.reject(f"kernel '{name}' cannot have both inline and use_chess")
        source = core.KernelSource(
            os.fspath(source_file or ""),
            "" if source_file else source_string or "",
            os.fspath(object_file_name or ""),
            [os.fspath(folder) for folder in include_dirs or ()],
            [*(compile_flags or ()), *([_CHESS_FLAG] if use_chess else ())],
            symbol_prefix or "",
        )
        self._declare(name, arg_types, source)
        self.link_with_mode, self.contract = "merge" if inline else None, contract
        self.stack_size_override = stack_size_override
        if object_file_name:
            self._claim_object_file()
        self._instances.add(self)

    @property
    def source_file(self) -> str | None:
        """The path of the kernel's source, or None if it was given as text."""
        return self._core.source.file or None

    @property
    def source_string(self) -> str | None:
        """The text of the kernel's source, or None if it was given as a file."""
        return self._core.source.text or None

    @property
    def include_dirs(self) -> list[str]:
        """The folders in which the compiler looks for the kernel's headers."""
        return self._core.source.include_dirs

    @property
    def compile_flags(self) -> list[str]:
        """The further options that the kernel's source is built with."""
        return [flag for flag in self._core.source.flags if flag != _CHESS_FLAG]

    # Programs that build a variant of a kernel read these.
    _source_file, _source_string = source_file, source_string
    _include_dirs, _compile_flags = include_dirs, compile_flags

    def _claim_object_file(self) -> None:
        for other in self._instances:
            is_rival = (other.name, other.object_file_name) == (self.name, self.object_file_name)
            if is_rival and other._names_object and other != self:
                core.reject(
                    f"kernel '{self.name}' would collide with another that also makes "
                    f"{self.object_file_name}, from a different source, flags or types"
                )
        self._names_object = True


BaseKernel = Kernel
