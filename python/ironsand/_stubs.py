"""The folder in which type checkers find `aie` and `iron`, for `ironsand config --stubs`.

Type checkers do not run the import finder, and mypy refuses a search path inside site-packages. So
the folder is made in the cache, and holds links to the packages, whose sources are annotated.
"""

from __future__ import annotations

import contextlib
from pathlib import Path

from ironsand._finder import find_foreign


def make_stubs_folder() -> Path:
    """Leaves out a package for which Python would import another, so as not to hide that one."""
    from ironsand._core import make_install_tree

    names = [name for name in ("aie", "iron") if find_foreign(name) is None]
    folder = Path(make_install_tree(), "stubs", "-".join(names) or "empty")
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        with contextlib.suppress(FileExistsError):
            (folder / name).symlink_to(Path(__file__).absolute().parent / "compat" / name)
    return folder
