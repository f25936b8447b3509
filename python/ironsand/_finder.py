"""Makes `aie`, `iron` and `pyxrt` importable without installing them at the top level."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # Importing `typing` would slow the start of every interpreter.
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from importlib.machinery import ModuleSpec

FORCE_VARIABLE = "IRONSAND_FORCE"
IRON_VARIABLE = "IRONSAND_IRON"
IRON_CHOICES = ("own", "ironsand")
_COMPAT = os.path.join(os.path.dirname(__file__), "compat")
_XRT = os.path.join(os.path.dirname(__file__), "standins", "xrt")


def _is_ours(path: str) -> bool:
    return os.path.realpath(path).startswith(os.path.realpath(_COMPAT) + os.sep)


def _is_installed(spec: ModuleSpec) -> bool:
    """The script's folder and PYTHONPATH come before the standard library, and installations after
    it."""
    folder = os.path.dirname((spec.submodule_search_locations or [spec.origin or ""])[0])
    for entry in map(os.path.realpath, sys.path):
        if entry == os.path.realpath(os.path.dirname(os.__file__)):
            break
        if entry == os.path.realpath(folder):
            return False
    return True


def _find_pyxrt() -> ModuleSpec | None:
    """Programs take `pyxrt` as the sign of an NPU, so ours is found only where it was asked for:
    under `ironsand run`, `shell` or `env`."""
    root = os.path.realpath(os.environ.get("XILINX_XRT") or os.sep)
    if os.environ.get(FORCE_VARIABLE) != "1" and root != os.path.realpath(_XRT):
        return None
    from importlib.machinery import PathFinder

    return PathFinder.find_spec("pyxrt", [os.path.join(_XRT, "python")])


class CompatFinder:
    """Chooses, for `aie` and for `iron`, between Ironsand's package and another of that name."""

    def __init__(self) -> None:
        self.use_ironsand: bool | None = None
        self._has_noted = False

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        if name == "pyxrt":
            return _find_pyxrt()
        if name.partition(".")[0] not in ("aie", "iron"):
            return None
        if path is None:
            if not (self._takes_aie() if name == "aie" else self._takes_iron()):
                return None
            path = [_COMPAT]
        elif not any(folder.startswith(_COMPAT) for folder in path):
            return None
        from ironsand import _errors, _loader

        _errors.install_hook()
        return _loader.find_spec(name, path)

    def _others(self, name: str) -> Iterator[ModuleSpec]:
        """What the other finders would import."""
        for finder in sys.meta_path:
            find_spec = getattr(finder, "find_spec", None)
            if isinstance(finder, CompatFinder) or not find_spec:
                continue
            if spec := find_spec(name, None):
                yield spec

    def _takes_aie(self) -> bool:
        if self.use_ironsand is None:
            self.use_ironsand = os.environ.get(FORCE_VARIABLE) == "1" or not any(
                os.path.isfile(os.path.join(folder, "iron", "__init__.py")) and not _is_ours(folder)
                for spec in self._others("aie")
                for folder in spec.submodule_search_locations or ()
            )
        return self.use_ironsand

    def _takes_iron(self) -> bool:
        choice = os.environ.get(IRON_VARIABLE)
        if choice and choice not in IRON_CHOICES:
            raise ImportError(f"{IRON_VARIABLE} is {choice!r}; it must be 'own' or 'ironsand'")
        # Ironsand's `iron` is built on its own `aie`, and cannot run on upstream's.
        if choice == "own" or not self._takes_aie():
            return False
        own = None if choice else next(filter(_is_a_package, self._others("iron")), None)
        if own is None or (os.environ.get(FORCE_VARIABLE) == "1" and _is_installed(own)):
            return True
        if not self._has_noted:
            self._has_noted = True
            print(
                f"ironsand: note: `iron` is {own.origin}, and not Ironsand's; choose with "
                f"`ironsand run --iron own|ironsand` or {IRON_VARIABLE}",
                file=sys.stderr,
            )
        return False


def _is_a_package(spec: ModuleSpec) -> bool:
    """A folder with no `__init__.py` is none, and nor is a script that happens to be iron.py."""
    if spec.origin is None or _is_ours(spec.origin):
        return False
    script = getattr(sys.modules.get("__main__"), "__file__", None)
    return script is None or os.path.realpath(script) != os.path.realpath(spec.origin)


def find_foreign(name: str) -> str | None:
    """Where a script in the working directory would get `aie` or `iron`, if not from Ironsand.

    It is None if the script would get Ironsand's, and empty if it would get none.
    """
    finder = CompatFinder()
    finder._has_noted = True
    sys.path.insert(0, os.getcwd())
    try:
        if finder._takes_aie() if name == "aie" else finder._takes_iron():
            return None
        spec = next(finder._others(name), None)
        return next(iter(spec.submodule_search_locations or [spec.origin or ""])) if spec else ""
    finally:
        del sys.path[0]


def is_active() -> bool:
    """Whether this interpreter has the finder, which `ironsand.pth` installs at its start."""
    return any(isinstance(finder, CompatFinder) for finder in sys.meta_path)


def install() -> None:
    """Puts the finder before Python's own, unless it is there already."""
    if not is_active():
        sys.meta_path.insert(0, CompatFinder())
