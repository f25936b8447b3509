import dataclasses

import numpy as np
import pytest
from ml_dtypes import bfloat16

from aie.utils.verify import Tolerance, bf16_ulp_distance, compare, poisoned


def test_wrong_data_fails():
    expected = np.arange(8).astype(bfloat16)
    actual = expected.copy()
    actual[5] = 5.0625
    verdict = compare(actual[::-1], expected[::-1], Tolerance.bf16_ulps(1, note="one rounding"))
    assert not verdict
    assert verdict.detail == (
        "1/8 mismatches; first at flat index 2; max_abs_err=0.0625; max_ulp=2 [ulps: one rounding]"
    )
    assert compare(actual, expected, Tolerance.bf16_ulps(1, max_mismatch_frac=0.125))
    assert compare(actual, expected).detail == "ok"
    assert not compare([1, 2], [1, 3])


def test_kinds():
    kinds = [Tolerance.exact(), Tolerance.lsb(), Tolerance.bf16_ulps(), Tolerance.bounded(abs)]
    assert [tolerance.kind for tolerance in kinds] == ["exact", "relative", "ulps", "bound"]
    assert Tolerance.default_for(np.float16) == Tolerance(rtol=1e-2)
    with pytest.raises(ValueError, match="range_frac"):
        Tolerance.relative(range_frac=0)
    with pytest.raises(dataclasses.FrozenInstanceError):
        kinds[0].rtol = 1


def test_a_bound_broadcasts():
    tolerance = Tolerance.bounded(lambda x: x / 10)
    actual, expected = np.array([[1.0, 21], [1, 23]]), np.array([[1.0, 20], [1, 20]])
    assert compare(actual, expected, tolerance, bound=tolerance.bound(expected[0])).n_mismatch == 1


def test_what_is_not_a_tensor_is_named():
    with pytest.raises(TypeError, match="not a tensor of numbers"):
        compare(["a"], ["a"])
    with pytest.raises(TypeError, match="a Tolerance is needed"):
        compare([1], [1], 0.1)


def test_helpers():
    assert bf16_ulp_distance([0.0, 1.0], [-0.0, 2.0]).tolist() == [0, 128]
    assert poisoned(2, np.int16).tolist() == [0x5555, 0x5555]
