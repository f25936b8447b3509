"""The comparison that host programs check their results with."""

from __future__ import annotations

from typing import Any

import numpy as np
from ml_dtypes import bfloat16


def bfloat16_safe_allclose(dtype: Any, arr1: Any, arr2: Any) -> bool:
    """Returns `np.allclose` of two arrays. If `dtype` is bfloat16, they are compared as float16."""
    common = np.float16 if dtype == bfloat16 else None
    return bool(np.allclose(np.asarray(arr1, common), np.asarray(arr2, common)))
