"""IRON on a virtual NPU. Programs import `aie` and `iron`; this package provides them.

Its own names look inside a run: `watch`, `debugger`, `print_` and `assert_`.

PYTEST_DONT_REWRITE: without this word, pytest warns that its plugin's package is already imported.
"""

# Every interpreter imports this package at start-up, for the finder, so it loads nothing else.

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ironsand._debugger import debugger
    from ironsand._prints import assert_, print_
    from ironsand._watch import Bottleneck, Explanation, Origin, Run, Step, watch

__all__ = [
    "Bottleneck",
    "Explanation",
    "Origin",
    "Run",
    "Step",
    "assert_",
    "debugger",
    "print_",
    "watch",
]
_MODULES = dict.fromkeys(__all__, "_watch") | {
    "assert_": "_prints",
    "debugger": "_debugger",
    "print_": "_prints",
}


def __getattr__(name: str) -> object:
    if name == "__version__":
        from ironsand._core import version

        return version()
    if name in _MODULES:
        from importlib import import_module

        return getattr(import_module(f"ironsand.{_MODULES[name]}"), name)
    raise AttributeError(f"module 'ironsand' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
