"""Host-side layout changes for convolution designs, and a test of one against PyTorch."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aie.utils.npukernel import NPUKernel
from aie.utils.tensor_factory import tensor, zeros
from aie.utils.trace import TraceConfig

_Path = str | os.PathLike[str]
_AXIS = re.compile(r"([A-Za-z])(\d*)")


def _split(shape: tuple[int, ...], order: str, letters: str) -> tuple[list[list[int]], list[int]]:
    """The factors of each axis, outermost first, and the factors' order in the new layout."""
    if _AXIS.sub("", order):
        raise NotImplementedError(f"layout '{order}': only letters and block sizes are supported")
    parts = _AXIS.findall(order)
    if len(letters) != len(shape) or {letter for letter, _ in parts} != set(letters):
        raise ValueError(f"layout '{order}' does not fit axes '{letters}' of shape {shape}")
    factors, origins = [], []
    for letter, extent in zip(letters, shape, strict=True):
        positions = [i for i, part in enumerate(parts) if part[0] == letter]
        sizes: list[int] = []
        for position in reversed(positions):
            sizes.insert(0, int(parts[position][1] or -(-extent // math.prod(sizes))))
            if sizes[0] == 0:
                raise ValueError(f"layout '{order}' has an empty block for shape {shape}")
        if math.prod(sizes) < extent:
            raise ValueError(f"layout '{order}' has no room for the {extent} of axis {letter}")
        factors.append(sizes)
        origins += positions
    return factors, [origins.index(position) for position in range(len(parts))]


class DataShaper:
    """Rearranges an array whose axes are named by letters.

    Attributes:
        defOrder: The letters of an array's axes, where a call gives none.
        print_info: Whether each change of layout adds a line to `log_msg`.
        log_msg: Those lines.
    """

    def __init__(self, defOrder: str = "RC", print_info: bool = False) -> None:
        self.defOrder = defOrder
        self.print_info = print_info
        self.log_msg: list[str] = []

    def reorder_mat(
        self, mat: NDArray[Any], order: str, defOrder: str | None = None, inverse: bool = False
    ) -> NDArray[Any]:
        """Returns `mat` as a flat array in the layout `order`.

        `defOrder` has a letter for each of its axes, and `inverse` undoes the change.

        A number after a letter makes a block: "YCXC8" of "CYX" is `[Y][C / 8][X][8]`, padded with
        zeros.
        """
        factors, permutation = _split(mat.shape, order, defOrder or self.defOrder)
        sizes = [size for axis in factors for size in axis]
        padding = [(0, math.prod(axis) - n) for axis, n in zip(factors, mat.shape, strict=True)]
        if self.print_info:
            self.log_msg.append(f"{mat.shape} as {order}: {sizes}, ordered {permutation}")
        if not inverse:
            return np.pad(mat, padding).reshape(sizes).transpose(permutation).reshape(-1)
        if math.prod(sizes) != mat.size:
            raise ValueError(f"layout '{order}' pads shape {mat.shape}, which cannot be undone")
        blocked = mat.reshape([sizes[i] for i in permutation])
        return blocked.transpose(np.argsort(permutation)).reshape(-1)


def run_conv_torch_test(
    *,
    xclbin_path: _Path,
    insts_path: _Path,
    golden_model: Any,
    int_inp: Any,
    int_weights: Sequence[Any],
    out_shape_in_layout: Sequence[int],
    out_shape_final: Sequence[int],
    out_scale: float,
    atol: float,
    kernel_name: str | None = None,
    in_layout: tuple[str, str] = ("YCXC8", "CYX"),
    wts_layout: tuple[str, str] = ("OIYXI8O8", "OIYX"),
    out_reorder: tuple[str, str] = ("CDYX", "YCXD"),
    dtype_in: Any = np.int8,
    dtype_wts: Any = np.int8,
    dtype_out: Any = np.int8,
    trace_size: int = 0,
    trace_file: _Path | None = None,
    log_dir: _Path | None = None,
) -> bool:
    """Runs a compiled design on an image and weights, and says whether its output, times
    `out_scale`, is within `atol` of the PyTorch model's. `log_dir` gets the arrays as text."""
    if trace_size > 0 and trace_file is None:
        raise ValueError("a trace_size needs a trace_file")
    reorder = DataShaper().reorder_mat
    image = int_inp.detach().squeeze().numpy().astype(dtype_in)
    blocked = reorder(image, *in_layout)
    weights = np.concatenate(
        [reorder(each.detach().numpy().astype(dtype_wts), *wts_layout) for each in int_weights]
    )
    output = zeros(math.prod(out_shape_in_layout), dtype=dtype_out)
    trace = TraceConfig(trace_size, trace_file, True) if trace_size > 0 and trace_file else None
    kernel = NPUKernel(xclbin_path, insts_path, 0, kernel_name or "MLIR_AIE", trace)
    _, result = kernel(tensor(blocked, dtype=dtype_in), tensor(weights, dtype=dtype_wts), output)
    got = reorder((output.numpy() * out_scale).reshape(out_shape_in_layout), *out_reorder)
    if log_dir is not None:
        os.makedirs(log_dir, exist_ok=True)
        logs = {"before_ifm": image, "after_ifm": blocked, "weights": weights, "after_ofm": got}
        for name, values in logs.items():
            values.tofile(Path(log_dir, f"{name}.txt"), sep=",", format="%d")
    wanted = golden_model.eval()(int_inp).detach().numpy()
    passed = np.allclose(got.reshape(out_shape_final), wanted, rtol=0, atol=atol)
    print(f"Avg NPU time: {result.npu_time // 1000}us (predicted).")
    print("PASS!" if passed else "Failed.")
    return passed
