"""A key that changes whenever something that a generator can see does."""

from __future__ import annotations

import dis
import enum
import functools
import hashlib
import sys
import sysconfig
from collections.abc import Hashable, Iterable, Mapping
from pathlib import PurePath
from types import CodeType, FunctionType, GenericAlias, MethodType, ModuleType
from typing import Any

import numpy as np

from aie.iron.kernel import Kernel
from aie.utils.hostruntime.tensor_class import NpuTensor
from ironsand import _core, _errors

_MAX_DEPTH = 64
_PLAIN = (type(None), int, str, bytes, range, enum.Enum, PurePath, np.dtype, GenericAlias, Kernel)
_NUMBERS = (float, complex, np.generic)
_LIBRARIES = (
    _errors.PACKAGE_DIRECTORY,
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
)


class _Identity:
    """Compares by identity, and keeps its object alive so that the identity is not reused."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other.value is self.value


@functools.lru_cache(maxsize=4096)
def _names(code: CodeType) -> tuple[list[str], list[str]]:
    """The globals that some code reads, and all the names that it may use as attributes."""
    loads = ("LOAD_GLOBAL", "LOAD_NAME")
    read = {step.argval for step in dis.get_instructions(code) if step.opname in loads}
    mentioned = set(code.co_names)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            read.update(_names(inner)[0])
            mentioned.update(_names(inner)[1])
    return sorted(read), sorted(mentioned)


def _is_users(module: ModuleType | None) -> bool:
    file = getattr(module, "__file__", None)
    is_script = module is not None and module.__name__ == "__main__"
    return is_script or (file is not None and not file.startswith(_LIBRARIES))


class _Fingerprinter:
    def __init__(self, operands: Iterable[Any]) -> None:
        self._operands = {id(operand) for operand in operands}
        self._seen: dict[int, tuple[int, object]] = {}
        self._depth = 0

    def of(self, value: Any) -> Any:
        kind = type(value)
        # Every call of a design comes here for each value, and most are of these types.
        if kind is str or kind is int or value is None:
            return value
        if kind is not tuple and isinstance(value, _PLAIN):
            return kind, value
        if kind is not tuple and isinstance(value, _NUMBERS):
            return kind, np.asarray(value).tobytes()  # NaN equals itself, and -0 is not 0.
        if id(value) in self._seen:
            return "again", self._seen[id(value)][0]
        if self._depth == _MAX_DEPTH:
            return _Identity(object())  # Equal to nothing, so the design is generated again.
        if not isinstance(value, tuple):
            self._seen[id(value)] = len(self._seen), value
        self._depth += 1
        try:
            return (kind, *map(self.of, value)) if kind is tuple else self._of_object(value)
        finally:
            self._depth -= 1

    def _of_object(self, value: Any) -> Any:
        if isinstance(value, NpuTensor | np.ndarray):
            return self._of_array(np.asarray(value), id(value) in self._operands)
        if isinstance(value, list | tuple):
            return type(value), *map(self.of, value)
        if isinstance(value, set | frozenset):
            return frozenset(map(self.of, value))
        if isinstance(value, Mapping):
            return self.of(tuple(value.items()))
        if isinstance(value, FunctionType):
            return self._of_function(value)
        if isinstance(value, MethodType):
            return self.of((value.__func__, value.__self__))
        if isinstance(value, functools.partial):
            return self.of((value.func, value.args, value.keywords))
        if isinstance(value, staticmethod | classmethod | property):
            return self.of(value.fget if isinstance(value, property) else value.__func__)
        if isinstance(value, _core.Device):
            return _core.Device, value.name
        if isinstance(value, type) and _is_users(sys.modules.get(value.__module__)):
            members = {k: v for k, v in vars(value).items() if callable(v) or k[:2] != "__"}
            return _Identity(value), self.of(value.__bases__), self.of(members)
        if isinstance(value, type | ModuleType):
            return _Identity(value)
        return self._of_instance(value)

    def _of_array(self, array: Any, is_operand: bool) -> Any:
        if array.dtype.hasobject:
            return self.of(array.tolist())
        # What a call's own tensors hold is its data, and not a part of the design.
        content = None if is_operand else hashlib.sha1(array.tobytes()).digest()
        return array.shape, array.dtype, content

    def _of_function(self, function: FunctionType) -> Any:
        code = function.__code__
        read, mentioned = _names(code)
        seen = [function.__defaults__, function.__kwdefaults__]
        for cell in function.__closure__ or ():
            try:
                seen.append(cell.cell_contents)
            except ValueError:  # Not assigned yet.
                seen.append(None)
        if not code.co_filename.startswith(_LIBRARIES):
            seen += [function.__globals__.get(name) for name in read]
        modules: list[Any] = []
        for value in seen:  # Grows, to take in `config.inner.SIZE`.
            if isinstance(value, ModuleType) and _is_users(value) and value not in modules:
                modules.append(value)
                seen += [vars(value)[name] for name in mentioned if name in vars(value)]
        return code, code.co_filename, self.of(tuple(seen))

    def _of_instance(self, value: Any) -> Any:
        kind = type(value)
        module = sys.modules.get(kind.__module__)
        holds_settings = kind.__module__.split(".")[0] in ("aie", "argparse", "types")
        if not (holds_settings or _is_users(module) or hasattr(value, "__wrapped__")):
            # The inside of a logger, a file or a generator of random numbers is not the design's.
            return _Identity(value)
        slots = [name for base in kind.__mro__ for name in vars(base).get("__slots__", ())]
        state = {name: getattr(value, name, None) for name in slots} | getattr(
            value, "__dict__", {}
        )
        if not state:
            return _Identity(value)
        ignored = getattr(kind, "_not_in_key", ())
        return self.of((kind, *(item for item in state.items() if item[0] not in ignored)))


def _create_function_cache_key(
    function: Any, args: Iterable[Any], kwargs: Mapping[str, Any], extra_key: Any = None
) -> Hashable:
    args = tuple(args)
    parts = (function, args, tuple(sorted(kwargs.items())), extra_key)
    key: Hashable = _Fingerprinter(args).of(parts)
    return key
