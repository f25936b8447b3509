import numpy as np
import pytest

import aie.utils
from aie.iron.device import from_name

SEEDS = range(6)


@pytest.fixture(params=["npu1", "npu2"])
def columns(request, monkeypatch):
    """Runs under the sanitizer, where any warning is an error."""
    monkeypatch.setenv("IRONSAND_SANITIZE", "1")
    monkeypatch.setenv("IRONSAND_STRICT", "1")
    count = {"npu1": 4, "npu2": 8}[request.param]
    aie.utils.set_current_device(from_name(request.param, n_cols=count))
    yield count
    aie.utils.set_current_device(None)


@pytest.fixture(params=SEEDS)
def rng(request, columns):
    return np.random.default_rng([request.param, columns])
