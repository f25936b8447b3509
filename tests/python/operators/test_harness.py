"""`iron.common.testing`, and what upstream's own tests ask of references."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

import iron
from aie.utils.verify import Tolerance
from iron import operators as ops
from iron.common.testing import Case, Testing, run_test, time_call, vectors


def test_vectors_draws_the_inputs_in_order_from_one_generator():
    op = ops.GEMV(M=4, K=64, coded_a=True)
    drawn, rng = (
        vectors(op, seed=1, scale=2, normal=[op.A], centered=[op.B]),
        np.random.default_rng(1),
    )
    assert np.array_equal(drawn["A"], (2 * rng.standard_normal((4, 64))).astype(bfloat16))
    assert np.array_equal(drawn["B"], (2 * rng.random(64)).astype(bfloat16) - bfloat16(1))
    assert np.array_equal(drawn["C"], op.reference(drawn["A"], drawn["B"]))
    assert not run_test(op, drawn, tolerance=op.tolerance())
    with pytest.raises(ValueError, match="C, which is no input"):
        vectors(op, normal=[op.C])


def test_run_test_returns_what_failed_and_records_the_prediction():
    op, figures = ops.ReLU(size=64), {}
    inputs = vectors(op).inputs
    failed = run_test(
        op, inputs, {"y": -inputs["x"]}, tolerance=Tolerance.exact(), record=figures.__setitem__
    )
    assert failed["y"].n_mismatch == 64
    assert figures["Bandwidth"] == pytest.approx(256e-3 / figures["Latency"])
    assert figures["Throughput"] == pytest.approx(64e-3 / figures["Latency"])
    with pytest.raises(ValueError, match=r"takes the inputs \['x'\]"):
        run_test(op, {}, tolerance=Tolerance.exact())
    with pytest.raises(RuntimeError, match="no npu_time"):
        time_call(lambda: None)


def test_a_declaration_lists_its_cases():
    declared = Testing([Case({"size": 64}), lambda cls, dev: [Case(id=f"{cls.__name__}{dev}")]])
    assert [case.label for case in declared.resolve(ops.ReLU, 2)] == ["size_64", "ReLU2"]


def test_a_reference_and_a_bound_take_fewer_rows():
    op = ops.GEMM(M=16, K=8, N=24, b_col_maj=True)
    a, b = vectors(op).inputs.values()
    assert np.array_equal(op.reference(a[:3], b), op.reference(a, b)[:3])
    assert np.array_equal(op.tolerance().bound(a[:3], b), op.tolerance().bound(a, b)[:3])
    with pytest.raises(ValueError, match="3 rows, but valid_m is 4"):
        op.reference(a[:3], b, valid_m=4)


@pytest.mark.parametrize(
    ("rows", "cols", "block"), [(32, 2048, 1024), (32, 1280, 640), (1280, 1280, 1280)]
)
def test_a_bounded_softmax_resolves_upstreams_block(rows, cols, block):
    class Attend(iron.Graph):
        def body(self, x, *, n: iron.Scratchpad[np.int32]):
            return ops.Softmax.step(x[:, :n])

    assert Attend().record(x=(rows, cols)).steps[0].op.resolved().block == block
