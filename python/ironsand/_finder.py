"""Makes `aie` and `iron` importable without installing them at the top level."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # Importing `typing` would slow the start of every interpreter.
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec

FORCE_VARIABLE = "IRONSAND_FORCE"
_COMPAT = os.path.join(os.path.dirname(__file__), "compat")


class CompatFinder:
    """Chooses once, for both names, between an upstream installation and Ironsand."""

    def __init__(self) -> None:
        self.use_ironsand: bool | None = None

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in ("aie", "iron"):
            return None
        from importlib.machinery import PathFinder

        if self.use_ironsand is None:
            self.use_ironsand = os.environ.get(FORCE_VARIABLE) == "1" or not self._has_upstream()
        if not self.use_ironsand:
            return None
        from ironsand import _errors

        _errors.install_hook()
        return PathFinder.find_spec(name, [_COMPAT])

    def _has_upstream(self) -> bool:
        """Whether the other finders have an `aie` with an `iron` package inside it."""
        for finder in sys.meta_path:
            find_spec = getattr(finder, "find_spec", None)
            spec = find_spec("aie", None) if find_spec and finder is not self else None
            for folder in (spec and spec.submodule_search_locations) or ():
                is_ours = os.path.realpath(os.path.dirname(folder)) == os.path.realpath(_COMPAT)
                if not is_ours and os.path.isfile(os.path.join(folder, "iron", "__init__.py")):
                    return True
        return False


def install() -> None:
    if not any(isinstance(finder, CompatFinder) for finder in sys.meta_path):
        sys.meta_path.insert(0, CompatFinder())
