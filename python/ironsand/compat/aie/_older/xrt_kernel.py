"""How the `pyxrt` hosts of 2025 opened their design."""

from __future__ import annotations

from argparse import Namespace
from importlib import import_module
from typing import Any

from ironsand import _core


def init_xrt_load_kernel(opts: Namespace) -> tuple[Any, Any]:
    """The device, and the first kernel of `opts.xclbin` whose name contains `opts.kernel`."""
    pyxrt = import_module("pyxrt")
    device, image = pyxrt.device(0), pyxrt.xclbin(opts.xclbin)
    names = [kernel.get_name() for kernel in image.get_kernels()]
    name = next((each for each in names if opts.kernel in each), None)
    if name is None:
        _core.reject(f"'{opts.xclbin}' has no kernel '{opts.kernel}', only {names}")
    device.register_xclbin(image)
    return device, pyxrt.kernel(pyxrt.hw_context(device, image.get_uuid()), name)
