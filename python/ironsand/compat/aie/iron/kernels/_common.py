"""What programs use to write a kernel factory of their own in the manner of the library's."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from aie.iron.device.device import Device, wrap_device
from aie.iron.kernel import ExternalFunction
from aie.utils import config
from aie.utils.compile import resolve_target_arch
from ironsand import _core

from ._contract import KernelContract as KernelContract
from ._contract import Param as Param
from ._contract import TensorLayout as TensorLayout
from ._contract import Trace as Trace
from ._contract import _is_tensor_type as _is_tensor_type

_T = TypeVar("_T")


@dataclass(frozen=True)
class ArchTraits:
    """What a kernel's source may assume of an architecture."""

    name: str
    aie_arch: int
    device: str
    bf16_lanes: int
    native_tanh: bool
    native_exp2: bool
    bfp16: bool
    lut_16b_run: int


ARCH_TRAITS = {
    "aie2": ArchTraits("aie2", 20, "npu1", 16, False, False, False, 8),
    "aie2p": ArchTraits("aie2p", 21, "npu2", 32, True, True, True, 16),
}


def _device() -> Device:
    """The device that the library's factories declare their kernels for."""
    return wrap_device(_core.current_device())


def _detect_arch() -> str:
    return resolve_target_arch()


def _arch_traits() -> ArchTraits:
    return ARCH_TRAITS[_detect_arch()]


def _portable() -> bool:
    """Whether the environment asks sources for their code that is tuned to no architecture."""
    return os.environ.get("AIE_KERNELS_PORTABLE") == "1"


def _portable_flags() -> tuple[str, ...]:
    return ("-DAIE_KERNELS_PORTABLE",) * _portable()


def _tuned_arch() -> str | None:
    return None if _portable() else _detect_arch()


def _by_tuned_arch(table: Mapping[str, _T], default: _T | None = None) -> _T | None:
    return table.get(_tuned_arch() or "", default)


def _kernel_source(*where: str) -> Path:
    """A file of the kernel folder, by `(path)` or by `(arch, subdir, filename)`.

    The library's own files are not there. A kernel that names one is the built-in kernel.
    """
    root = Path(config.cxx_header_path(), "aie_kernels")
    if len(where) == 1:
        return root / where[0]
    _, subdir, filename = where
    places = [root / folder / filename for folder in (subdir, "aie2", "generic")]
    return next(filter(Path.exists, places), places[0])


def _default_source_path(filename: str, subdir: str | None = None) -> Path:
    return _kernel_source(_detect_arch(), subdir or _detect_arch(), filename)


def _include_dirs() -> list[str]:
    return [config.cxx_header_path()]


def _runtime_lib_include(arch: str | None = None) -> str:
    return os.path.join(config.root_path(), "aie_runtime_lib", (arch or _detect_arch()).upper())


def _dtype_to_bit_width(dtype: Any, *, factory_name: str) -> int:
    if np.dtype(dtype) not in (np.uint8, np.int16, np.int32):
        _core.reject(f"{factory_name}: unsupported dtype {dtype}; it takes uint8, int16 or int32")
    return int(8 * np.dtype(dtype).itemsize)


def _conv_act_dtype_info(
    base_name: str, act_dtype: Any, *, factory_name: str
) -> tuple[str, list[str]]:
    """The symbol and the flags of a convolution for that type of activation."""
    if np.dtype(act_dtype) not in (np.int8, np.uint8):
        _core.reject(f"{factory_name}(): act_dtype must be int8 or uint8, not {act_dtype}")
    is_signed = np.dtype(act_dtype) == np.int8
    return (f"{base_name}_i8", ["-DINT8_ACT"]) if is_signed else (f"{base_name}_ui8", [])


def _require_fixed_tile_size(factory_name: str, tile_size: int, expected: int = 1024) -> None:
    if tile_size != expected:
        _core.reject(f"{factory_name}(): tile_size must be {expected}, not {tile_size}")


def _require_vector_alignment(
    factory_name: str, elems: int, per_iter: int, *, param: str = "tile_size"
) -> None:
    if elems < 1 or elems % per_iter:
        _core.reject(
            f"{factory_name}(): {param} must be a positive multiple of {per_iter}, not {elems}"
        )


def _min_dma_aligned_elems(dtype: Any, align: int = 4) -> int:
    """The fewest elements that fill the `align` bytes that a transfer moves at least."""
    return int(-(-align // np.dtype(dtype).itemsize))


def dtypes(table: Iterable[dict[str, Any]]) -> Callable[[_T], _T]:
    """Decorates a factory with `.dtypes`, the combinations of keywords that it builds."""

    def decorate(factory: _T) -> _T:
        vars(factory)["dtypes"] = tuple(table)
        return factory

    return decorate


# Equal requests to `_make_extern` with no contract give one object.
_EXTERN_CACHE: dict[str, ExternalFunction] = {}


def _make_extern(
    func_name: str,
    source_path: str | os.PathLike[str],
    arg_types: Iterable[Any],
    *,
    compile_flags: Iterable[str] | None = None,
    use_chess: bool = False,
    inline: bool = False,
    object_file_name: str | None = None,
    shared_object_file_name: str | None = None,
    contract: KernelContract | None = None,
    cls: type[ExternalFunction] = ExternalFunction,
    include_dirs: list[str] | None = None,
) -> ExternalFunction:
    """Declares a kernel. Variants of one symbol get an object and a prefix each, unless the object
    is named."""
    types, flags = list(arg_types), [*(compile_flags or ()), *_portable_flags()]
    named = object_file_name or shared_object_file_name
    variant = (func_name, os.fspath(source_path), types, flags, use_chess, inline, _detect_arch())
    digest = hashlib.sha256(repr(variant).encode()).hexdigest()[:8]
    kernel = cls(
        func_name,
        object_file_name=named or f"{func_name}_{digest}.{'ll' if inline else 'o'}",
        source_file=source_path,
        arg_types=types,
        include_dirs=include_dirs or _include_dirs(),
        compile_flags=flags,
        symbol_prefix=None if named or use_chess or inline else digest,
        use_chess=use_chess,
        inline=inline,
        contract=contract,
    )
    if contract is None:
        return _EXTERN_CACHE.setdefault(repr((variant, named, cls, include_dirs)), kernel)
    contract.validate_types(types)
    return kernel
