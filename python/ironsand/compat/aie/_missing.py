"""What happens when a program asks any module of `aie` for a name or a module that it lacks.

An older spelling leads to today's. Anything else raises `[unsupported]`, as the kind of error that
Python would have raised, so `hasattr` and `except ImportError` behave as usual.
"""

from __future__ import annotations

import dis
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import FrameType, ModuleType
from typing import Any, NoReturn

from aie import _older
from aie._unbuilt import MEMBERS, description


class UnsupportedAttribute(AttributeError, NotImplementedError):
    pass


class UnsupportedImport(ImportError, NotImplementedError):
    pass


class UnsupportedModule(ModuleNotFoundError, NotImplementedError):
    pass


def _refuse(kind: type[Exception], path: str, known: Sequence[str] = ()) -> NoReturn:
    from difflib import get_close_matches

    from ironsand import _core

    what = description(path)
    if what is None:
        close = get_close_matches(path.rpartition(".")[2], known, n=1, cutoff=0.8)
        what = f"unknown here; did you mean '{close[0]}'?" if close else "unknown here"
    try:
        _core.unsupported(f"{path} ({what})")
    except NotImplementedError as plain:
        error = kind(*plain.args)
        vars(error).update(vars(plain))
    if isinstance(error, ImportError):
        error.name = path
    raise error


def _is_importing(frame: FrameType) -> bool:
    return dis.opname[frame.f_code.co_code[frame.f_lasti]] == "IMPORT_FROM"


class _Module(ModuleType):
    def __getattr__(self, name: str) -> Any:
        path, caller = f"{self.__name__}.{name}", sys._getframe(1)
        # Python itself looks for special names, and for a submodule before it imports one.
        if name.startswith("__") or caller.f_code.co_name == "_handle_fromlist":
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        if path in sys.modules:
            return sys.modules[path]
        if home := _older.home_of_name(self.__name__, name):
            return getattr(import_module(home[0]), home[1])
        # `from m import x` would replace an AttributeError by an ImportError with Python's text.
        kind = UnsupportedImport if _is_importing(caller) else UnsupportedAttribute
        _refuse(kind, path, list(vars(self)))

    def __setattr__(self, name: str, value: Any) -> None:
        """The import system stores each submodule in its package, which is when it is adopted."""
        if isinstance(value, ModuleType):
            # The older module `aie.iron.jit` must not hide the function of that name.
            if name in vars(self) and f"{self.__name__}.{name}" in _older.MODULES:
                return
            _adopt(value)
        super().__setattr__(name, value)


def _adopt(module: ModuleType) -> None:
    if type(module) is not ModuleType or module.__name__.partition(".")[0] != "aie":
        return
    module.__class__ = _Module
    for owner, members in MEMBERS.get(module.__name__, {}).items():
        for member in members.split():
            if not hasattr(kind := vars(module)[owner], member):
                setattr(kind, member, _lacking(f"{module.__name__}.{owner}.{member}"))
    # These were imported while this package was still being run.
    for value in list(vars(module).values()):
        if isinstance(value, ModuleType):
            _adopt(value)


class _LastFinder:
    """Is asked only for modules that have no file."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if not name.startswith("aie.") or type(sys.modules.get("aie")) is not _Module:
            return None
        if name in _older.MODULES:
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        # `importlib.util.find_spec` only asks, and gets its usual answer.
        if sys._getframe(2).f_code.co_name != "_find_and_load_unlocked":
            return None
        _refuse(UnsupportedModule, name)

    def create_module(self, spec: ModuleSpec) -> None:
        """The usual kind will do."""

    def exec_module(self, module: ModuleType) -> None:
        if home := _older.MODULES[module.__name__]:
            sys.modules[module.__name__] = import_module(home)


def install() -> None:
    _adopt(sys.modules["aie"])
    sys.meta_path.append(_LastFinder())


def refusing(module: str, names: str) -> dict[str, Callable[..., NoReturn]]:
    """Builders that raise when they are called. `import *` gives no later chance to explain."""

    def builder(path: str) -> Callable[..., NoReturn]:
        def refuse(*_args: object, **_options: object) -> NoReturn:
            """Ironsand does not have this builder. A call raises an error that says what it is."""
            _refuse(NotImplementedError, path)

        return refuse

    return {name: builder(f"{module}.{name}") for name in names.split()}


def _lacking(path: str) -> Any:
    """A member that upstream's class has, and ours has not."""
    doc = "Ironsand does not have this member. Using it raises an error that says what it is."
    return property(lambda _: _refuse(UnsupportedAttribute, path), doc=doc)
