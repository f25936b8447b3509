import numpy as np
import pytest
from ml_dtypes import bfloat16

import aie.iron as iron


def test_factories_have_their_usual_types():
    made = (
        iron.tensor((2,)),
        iron.zeros(2),
        iron.arange(2),
        iron.arange(2.0),
        iron.randint(0, 9, (2,)),
    )
    assert [t.dtype for t in made] == [np.uint32, np.float32, np.int64, np.float32, np.int64]
    assert iron.tensor([3, 4], dtype=np.int8).numpy().tolist() == [3, 4]
    assert iron.full((2, 1), 7, dtype=np.int16).numpy().tolist() == [[7], [7]]
    assert iron.zeros_like(iron.ones(2, 3, dtype=bfloat16, device="cpu")).device == "cpu"
    with pytest.raises(TypeError, match="float64, not int32"):
        iron.tensor(np.zeros(2), dtype=np.int32)
    with pytest.raises(ValueError, match="'gpu'"):
        iron.zeros(2, device="gpu")


def test_rand_stays_below_one_in_a_narrow_type():
    values = iron.rand(20_000, dtype=np.dtype(bfloat16), generator=np.random.default_rng(0)).numpy()
    assert values.min() >= 0 and values.max() == bfloat16(1 - 2**-8)


def test_a_subview_shares_memory_on_cache_lines():
    whole = iron.arange(64, dtype=np.int32)
    inner = whole.subview(64, (32,)).subview(64, (4, 8), np.int16)
    inner[0, 0] = -1
    assert (whole[32], inner.base is whole, inner.storage_offset) == (0xFFFF, True, 128)
    for offset, shape, text in (
        (4, (16,), "not aligned"),
        (0, (3,), "not aligned"),
        (192, (32,), "out of bounds"),
    ):
        with pytest.raises(ValueError, match=text):
            whole.subview(offset, shape)


@pytest.mark.peer
def test_torch_shares_or_copies():
    import torch

    ours = iron.ones(3, dtype=bfloat16)
    ours.to_torch()[1] = 2.5
    assert ours.numpy().tolist() == [1, 2.5, 1]
    assert type(ours).from_torch(torch.tensor([1.5], dtype=torch.bfloat16))[0] == 1.5
