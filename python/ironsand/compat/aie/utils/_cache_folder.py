"""Where the files of a design go when the program names no place."""

import os
from pathlib import Path

from ironsand import _core


def cache_folder(design: _core.Design) -> Path:
    """Returns the folder under `NPU_CACHE_HOME` that holds the files of this design."""
    home = Path(os.environ.get("NPU_CACHE_HOME") or Path.home() / ".npu" / "cache")
    return home / "ironsand" / design.digest()
