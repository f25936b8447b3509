"""Running designs from the host."""

from typing import Any

import aie.utils


def __getattr__(name: str) -> Any:
    if name.endswith("_current_device"):
        return getattr(aie.utils, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
