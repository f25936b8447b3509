"""Operators that read their weights as coded rows."""

import numpy as np
import pytest

from aie.iron import In, Out, Worker
from aie.iron.device import from_name
from aie.utils.compile.jit.params import param
from iron import operators as ops
from iron.common import Built, Operator, Unresolvable
from on_device import normal, pick, run, upto

pytestmark = pytest.mark.parametrize("columns", ["npu2"], indirect=True)


def weights(rng, *shape):
    """Each row has a few values that no code reaches."""
    drawn = normal(rng, *shape)
    drawn[..., rng.choice(shape[-1], 9, replace=False)] *= 2.0**40
    return drawn


def test_a_coded_gemv_gives_the_plain_bits(rng, columns):
    batches = pick(rng, None, 2)
    plain = ops.GEMV(
        M=pick(rng, 7, 96), K=pick(rng, 64, 192, 2048), num_batches=batches,
        tile_size_input=pick(rng, None, 1, 2), feed_b=pick(rng, False, True),
        num_aie_columns=upto(rng, columns),
    )  # fmt: skip
    coded = plain.replace(coded_a=True)
    a, b = weights(rng, *plain.A.shape), normal(rng, *plain.B.shape)
    stored = coded.A.device_form(a)
    assert (stored.shape, stored.dtype) == (coded.A.shape, np.uint8)
    assert np.array_equal(coded.A.logical_form(stored), a)
    assert np.array_equal(run(coded, stored, b), run(plain, a, b))
    assert np.array_equal(coded.reference(stored, b), plain.reference(a, b))


def test_decode(rng, columns):
    rows, used = upto(rng, 2), upto(rng, columns)
    op = ops.Decode(
        M=rows * used * upto(rng, 3), K=pick(rng, 64, 320, 4096), rows=rows,
        num_aie_columns=used, capacity=pick(rng, 15, 40),
    )  # fmt: skip
    a = weights(rng, *op.A.logical_shape)
    assert np.array_equal(run(op, op.A.device_form(a))[0], a)
    assert np.array_equal(op.reference(a), a)


def test_mistakes_are_named(columns):
    op = ops.Decode(M=2, K=64, capacity=3)
    a = weights(np.random.default_rng(0), 2, 64)
    with pytest.raises(ValueError, match="row 0 holds"):
        op.A.device_form(a)
    with pytest.raises(TypeError, match="device_form"):
        run(op, a)
    with pytest.raises(Exception, match="not coded rows"):
        run(op, np.full(op.A.shape, 255, np.uint8))
    with pytest.raises(Unresolvable, match="only NPU2"):
        op.resolved(from_name("npu1"))
    with pytest.raises(ValueError, match="multiple of 64"):
        ops.GEMV(M=2, K=96, coded_a=True)


def test_a_users_operator_can_declare_one(columns):
    class LowBytes(Operator):
        K: int = param()
        A = In(4, K, obj_shape=(1, K), coded=True, capacity=20)
        y = Out(4, 4, dtype=np.uint8, obj_shape=(1, 4))

        def build(self):
            def core(rows, results):
                row, result = rows.acquire(1), results.acquire(1)
                for i in range(4):
                    result[0, i] = row[0, i]
                rows.release(1)
                results.release(1)

            return Built([Worker(core, [*self.A.fifos(), *self.y.fifos()])])

        def reference(self, A):
            return A.view(np.uint16)[:, :4] & 255

    op, a = LowBytes(K=64), weights(np.random.default_rng(0), 4, 64)
    assert op.A.shape == (4, 256)
    assert np.array_equal(run(op, op.A.device_form(a))[0], op.reference(a))
