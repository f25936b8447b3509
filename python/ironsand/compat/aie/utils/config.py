"""Where the kernel headers are."""

import contextlib
import functools
import os
import zlib
from pathlib import Path

from ironsand import _core, _errors

_INSTALLED = Path(_errors.PACKAGE_DIRECTORY)


def _link(path: Path, target: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(FileExistsError):
        path.symlink_to(target)


@functools.cache
def _user_root(data_folder: str) -> Path:
    root = Path(data_folder, "ironsand", f"{zlib.crc32(os.fsencode(_INSTALLED)):08x}")
    try:
        for folder in ("lib", "include/aie_api", "include/ironsand"):
            _link(root / folder, _INSTALLED / folder)
        for arch in ("AIE2", "AIE2P"):
            _link(root / "aie_runtime_lib" / arch, _INSTALLED / "include/aie_api/toolchain")
        for folder in ("aie2", "aie2p", "generic"):
            (root / "include/aie_kernels" / folder).mkdir(parents=True, exist_ok=True)
    except OSError:
        return _INSTALLED  # A user with no folder to write in still needs the headers.
    return root


def root_path() -> str:
    """A folder of the user's that is laid out like an installation of mlir-aie.

    Programs copy their kernels into `include/aie_kernels` here, which an installation that is
    shared or read-only would not allow. The rest is links to the installed headers and library.
    """
    return str(_user_root(os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")))


def cxx_header_path() -> str:
    """Holds `aie_api/`. A kernel named under `aie_kernels/` is the built-in one if it is absent."""
    return os.path.join(root_path(), "include")


def peano_install_dir() -> str:
    _core.unsupported("AMD's Peano toolchain")


peano_cxx_path = peano_linker_path = aiecc_path = objcopy_path = peano_install_dir
