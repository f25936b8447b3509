"""Finding the steps that could be fused."""

from typing import Any, NoReturn

from ironsand import _core


def candidates(*_args: Any, **_options: Any) -> NoReturn:
    _core.unsupported("fusing a graph's steps")


fusions = candidates
