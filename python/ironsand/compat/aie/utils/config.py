"""Where the kernel headers are."""

import os

from ironsand import _core, _errors


def root_path() -> str:
    return os.path.dirname(_errors.PACKAGE_DIRECTORY)


def cxx_header_path() -> str:
    """Holds `aie_api/`. A kernel named under `aie_kernels/` here is the built-in one."""
    return os.path.join(root_path(), "include")


def peano_install_dir() -> str:
    _core.unsupported("AMD's Peano toolchain")


peano_cxx_path = peano_linker_path = aiecc_path = objcopy_path = peano_install_dir
