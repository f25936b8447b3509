"""Where the kernel headers and the stand-ins for AMD's tools are."""

import os

from ironsand import _core, _errors


def root_path() -> str:
    """A folder in the user's cache that is laid out like an installation of mlir-aie.

    Programs copy their kernels into `include/aie_kernels` here, which an installation that is
    shared or read-only would not allow.
    """
    try:
        return _core.make_install_tree()
    except ValueError:
        # A user with no folder to write in still needs the headers.
        return os.path.normpath(_errors.PACKAGE_DIRECTORY)


def cxx_header_path() -> str:
    """Returns the folder that holds `aie_api/`, for a kernel's `include_dirs`.

    A file under its `aie_kernels/` that does not exist stands for the built-in kernel.
    """
    return os.path.join(root_path(), "include")


def peano_install_dir() -> str:
    """The stand-in for Peano, whose `bin/clang++` builds kernels for the virtual NPU."""
    return os.path.join(_core.make_install_tree(), "peano")


def peano_cxx_path() -> str:
    """The command that takes Peano's flags and makes an object for `aiecc`."""
    return os.path.join(peano_install_dir(), "bin", "clang++")


def peano_linker_path() -> str:
    """A command that joins objects with `-r`. Cores are linked by `aiecc` itself here."""
    return os.path.join(peano_install_dir(), "bin", "ld.lld")


def aiecc_path() -> str:
    """The stand-in for `aiecc`, which makes an xclbin and instructions of MLIR text."""
    return os.path.join(_core.make_install_tree(), "bin", "aiecc")


def objcopy_path() -> str:
    """A command that can rename the symbols of a kernel's object."""
    return os.path.join(_core.make_install_tree(), "bin", "llvm-objcopy")


def nm_path() -> str:
    """A command that lists the symbols of a kernel's object."""
    return os.path.join(peano_install_dir(), "bin", "llvm-nm")


def ar_path() -> str:
    """A command that gathers kernels' objects in an archive, which `link_with` can name."""
    return os.path.join(peano_install_dir(), "bin", "llvm-ar")


def aie_kernels_dir() -> str:
    """Upstream's kernel sources: those of the checkout that `MLIR_AIE_KERNEL_SOURCES` names, or
    else a folder whose missing files stand for the built-in kernels."""
    checkout = os.environ.get("MLIR_AIE_KERNEL_SOURCES")
    return os.path.join(checkout or cxx_header_path(), "aie_kernels")


def aie_runtime_lib_dir() -> str:
    """Returns the folder that holds `AIE2/` and `AIE2P/`, each with `lut_based_ops.cpp`.

    It is in the checkout that `MLIR_AIE_KERNEL_SOURCES` names, if that is set.
    """
    return os.path.join(os.environ.get("MLIR_AIE_KERNEL_SOURCES") or root_path(), "aie_runtime_lib")
