"""A key that changes whenever something that a generator can reach does.

The key is a hash of a pickle, because pickling is how any Python object says what it holds. What
cannot be pickled cannot be seen inside, and makes the key incomplete.
"""

from __future__ import annotations

import builtins
import contextlib
import copyreg
import functools
import hashlib
import io
import logging
import os
import pickle
import random
import sys
from collections.abc import Callable, Iterable, Mapping
from importlib.util import resolve_name
from types import (
    BuiltinFunctionType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import numpy as np

from aie.utils.hostruntime.tensor_class import NpuTensor
from ironsand import _core
from ironsand._code import cell_value, is_library_file, names_in

_UNCHANGING = ("aie", "iron", "ironsand", "numpy", "ml_dtypes")
# With these, code can read a name that it does not spell out.
_READS_ANY_ATTRIBUTE = {"getattr", "vars", "__dict__", "attrgetter", "getmembers", "eval", "exec"}
_READS_ANY_GLOBAL = {"globals", "eval", "exec"}
# These modules and functions give what no key holds: another module, the clock, the file system,
# another process, or a library's own settings.
_READS_UNSEEN = frozenset(
    {"import_module", "__import__", "getcontext", "get_printoptions", "locale"}
    | {"time", "datetime", "secrets", "uuid", "urandom", "getpid"}
    | {"subprocess", "system", "popen", "socket", "sqlite3", "urllib", "http"}
    | {"exists", "lexists", "isfile", "isdir", "islink", "is_file", "is_dir", "is_symlink"}
    | {"access", "stat", "lstat", "getsize", "getmtime", "readlink", "shutil", "tempfile"}
    | {"listdir", "scandir", "iterdir", "walk", "glob", "iglob", "rglob"}
    | {"getcwd", "cwd", "input", "stdin", "isEnabledFor", "getEffectiveLevel"}
    | {"_getframe", "currentframe", "__subclasses__", "__annotations__", "__doc__"}
)
_READS_ENVIRONMENT = frozenset({"getenv", "getenvb", "expanduser", "expandvars", "home"})
_READS_RANDOM_STATE = frozenset({"random", "rand", "randint"})
_BUILTINS = frozenset(vars(builtins))


class Key(bytes):
    """A hash of all that a generator can reach.

    Attributes:
        is_complete: Whether nothing was hidden from it. Only then do equal keys mean one design.
        kept: The objects that it knows by address, kept so that no other takes that address.
    """

    is_complete: bool
    kept: list[object]


class _KeyMaker(pickle.Pickler):
    """Pickles functions, classes and modules by what they hold, where pickle would name them."""

    def __init__(self, operands: Iterable[Any], home: str) -> None:
        self._hash = hashlib.sha1()
        super().__init__(SimpleNamespace(write=self._hash.update), pickle.HIGHEST_PROTOCOL)
        self._operands = {id(operand) for operand in operands}
        self._home = None if home in _UNCHANGING else home
        self._kept: list[object] = []
        self._is_complete = True
        self._mentioned = {"__getattr__"}
        self._modules: list[tuple[dict[str, Any], bool, set[str]]] = []

    def key(self, value: Any) -> Key:
        try:
            self.dump(value)
            while self._dump_module_attributes():
                pass
            if not self._mentioned.isdisjoint(_READS_ENVIRONMENT):
                self.dump(os.environ)
            if not self._mentioned.isdisjoint(_READS_RANDOM_STATE):
                self.dump((random.getstate(), np.random.get_state(legacy=False)))
        except Exception:  # An object's own way of being pickled may raise anything.
            self._is_complete = False
            self._hash.update(b"%d" % self._address(value[0]))
        key = Key(self._hash.digest())
        key.is_complete = self._is_complete and self._mentioned.isdisjoint(_READS_UNSEEN)
        key.kept = self._kept
        return key

    def reducer_override(self, value: Any) -> Any:
        if value is object:
            return NotImplemented
        # What is given as the state is pickled after the object is known, which ends cycles.
        kind: type = type(value)
        return object, (), [_describer(kind)(self, value)]

    def _dump_module_attributes(self) -> bool:
        """Adds the attributes of modules that any code so far names, and says if there were any."""
        found = []
        reads_any = not self._mentioned.isdisjoint(_READS_ANY_ATTRIBUTE)
        for members, is_users, done in self._modules:
            names = members.keys() & self._mentioned
            if is_users and reads_any:
                names.update(name for name in members if name[:2] != "__")
            for name in sorted(names - done):
                value = members[name]
                if is_users or not (callable(value) or isinstance(value, io.IOBase)):
                    found.append((name, value))
                elif callable(value):
                    # A test may have put a mock in its place.
                    found.append((name, self._address(value)))
                    self._note_library_code(members.get("__name__"), name)
            done |= names
        if found:
            self.dump(found)
        return bool(found)

    def _note_library_code(self, module: Any, name: str) -> None:
        """Nothing is known of what another installed package's functions and classes read."""
        package = str(module).partition(".")[0]
        is_known = package in _UNCHANGING or package in sys.stdlib_module_names
        if not is_known or package in _READS_UNSEEN or name in _READS_UNSEEN:
            self._is_complete = False
        elif name in _READS_ENVIRONMENT or name in _READS_RANDOM_STATE:
            self._mentioned.add(name)

    def _is_users(self, name: str, file: str | None) -> bool:
        """An installed package counts too, if the generator is a part of it."""
        if name == "__main__" or name.partition(".")[0] == self._home:
            return True
        return name not in sys.builtin_module_names and not is_library_file(file or "")

    def _is_users_class(self, cls: type) -> bool:
        name = str(cls.__module__)
        return self._is_users(name, getattr(sys.modules.get(name), "__dict__", {}).get("__file__"))

    def _address(self, value: object) -> int:
        self._kept.append(value)
        return id(value)

    def _of_module(self, module: ModuleType) -> Any:
        members = vars(module)
        name = members.get("__name__", "")
        is_users = self._is_users(name, members.get("__file__"))
        if is_users or name.partition(".")[0] not in _UNCHANGING:
            self._modules.append((members, is_users, set()))
        return self._address(module)

    def _of_class(self, cls: type) -> Any:
        if not self._is_users_class(cls):
            self._note_library_code(cls.__module__, cls.__name__)
            return self._address(cls)
        members = {
            name: member
            for name, member in vars(cls).items()
            if callable(member)
            or isinstance(member, str | int)
            or (name[:2] != "__" and name != "_abc_impl")
        }
        return self._address(cls), type(cls), cls.__bases__, members

    def _of_function(self, function: FunctionType) -> Any:
        code, space = function.__code__, function.__globals__
        cells = [*map(cell_value, function.__closure__ or ())]
        seen = [function.__defaults__, function.__kwdefaults__, vars(function), cells]
        if self._is_users(space.get("__name__", ""), code.co_filename):
            names = names_in(code)
            self._mentioned |= names.mentioned
            seen.append([*map(space.get, names.globals)])
            seen.append([getattr(builtins, x, None) for x in names.globals if x not in _BUILTINS])
            if not names.mentioned.isdisjoint(_READS_ANY_GLOBAL):
                seen.append({name: value for name, value in space.items() if name[:2] != "__"})
            for name in names.imports:
                with contextlib.suppress(ImportError):
                    seen.append([sys.modules.get(resolve_name(name, space.get("__package__")))])
        else:
            self._note_library_code(space.get("__name__"), function.__name__)
        return self._address(code), function.__name__, seen

    def _of_array(self, array: Any) -> Any:
        if array.dtype.hasobject:
            return array.shape, array.tolist()
        flat = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        return array.shape, array.dtype, hashlib.sha1(flat.data).digest()

    def _of_tensor(self, tensor: NpuTensor) -> Any:
        # What a call's own tensors hold is its data, and not a part of the design.
        return (tensor.shape, tensor.dtype) if id(tensor) in self._operands else tensor._data

    def _of_own_object(self, value: Any) -> Any:
        ignored = value._not_in_key
        return type(value), [item for item in vars(value).items() if item[0] not in ignored]

    def _of_object(self, value: Any) -> Any:
        kind: type = type(value)
        try:
            reducer = copyreg.dispatch_table.get(kind)
            parts: Any = reducer(value) if reducer else value.__reduce_ex__(4)
        except Exception:
            self._is_complete = False
            return self._address(value)
        if isinstance(parts, str):  # It is pickled by name, as a function with a cache is.
            if isinstance(value, BuiltinFunctionType) and value.__module__ is not None:
                self._note_library_code(value.__module__, parts)
            return self._address(value), getattr(value, "__dict__", None)
        items = [list(iterator) for iterator in parts[3:5] if iterator is not None]
        # A user's class may leave out of its pickle something that a generator reads.
        own = None
        if self._is_users_class(kind):
            own = [getattr(value, name, None) for name in ("__dict__", *_slots_of(kind))]
        return kind, parts[1:3], items, own


@functools.lru_cache(maxsize=1024)
def _slots_of(kind: type) -> list[str]:
    members = (
        each for base in kind.__mro__ if "__slots__" in vars(base) for each in vars(base).items()
    )
    return [name for name, member in members if isinstance(member, MemberDescriptorType)]


@functools.lru_cache(maxsize=1024)
def _describer(kind: type) -> Callable[[_KeyMaker, Any], Any]:
    """How a key describes an object of this class."""
    describers: dict[Any, Callable[[_KeyMaker, Any], Any]] = {
        type: _KeyMaker._of_class,
        FunctionType: _KeyMaker._of_function,
        ModuleType: _KeyMaker._of_module,
        NpuTensor: _KeyMaker._of_tensor,
        MethodType: lambda _, method: (method.__func__, method.__self__),
        staticmethod: lambda _, method: method.__func__,
        classmethod: lambda _, method: method.__func__,
        property: lambda _, member: member.fget,
        MappingProxyType: lambda _, mapping: dict(mapping),
        np.dtype: lambda maker, dtype: (maker._address(dtype.type), dtype.str, dtype.names),
        logging.Logger: lambda _, logger: (logger.name, logger.getEffectiveLevel()),
        _core.Device: lambda _, device: device.name,
    }
    for base, describer in describers.items():
        if issubclass(kind, base):
            return describer
    if kind is np.ndarray:
        return _KeyMaker._of_array
    if hasattr(kind, "_not_in_key"):
        return _KeyMaker._of_own_object
    if kind.__module__.startswith("aie.") and hasattr(kind, "_declaration"):
        return lambda _, kernel: kernel._declaration
    # The library's own handles do not change, and a lock holds nothing that a design could use.
    is_lock = kind.__module__ == "_thread" and hasattr(kind, "acquire")
    if is_lock or kind.__module__ == "ironsand._core":
        return _KeyMaker._address
    return _KeyMaker._of_object


def _create_function_cache_key(
    function: Any, args: Iterable[Any], kwargs: Mapping[str, Any], extra_key: Any = None
) -> Key:
    args = tuple(args)
    home = str(getattr(function, "__module__", None)).partition(".")[0]
    maker = _KeyMaker((*args, *kwargs.values()), home)
    return maker.key((function, args, sorted(kwargs.items()), extra_key))
