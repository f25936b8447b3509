"""Running designs from the host."""

from typing import Any

import aie.utils
from aie.utils.hostruntime._compare import bfloat16_safe_allclose as bfloat16_safe_allclose
from aie.utils.hostruntime.tensor_class import NpuTensor as NpuTensor
from aie.utils.hostruntime.tensor_class import Tensor as Tensor


def __getattr__(name: str) -> Any:
    if name.endswith("_current_device"):
        return getattr(aie.utils, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
