"""ProjectionGEMM, DequantBFP and the formats that they read."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

import iron
from aie.iron.kernels import q4nx_dequant_ref
from aie.utils import bfp
from aie.utils.verify import compare
from iron.operators import CATALOG, flm
from iron.operators.flm import DequantBFP, ProjectionGEMM, q4nx
from iron.operators.flm.gemm.design import Epilogue
from on_device import normal, pick, run, upto, wide

on_npu2 = pytest.mark.parametrize("columns", ["npu2"], indirect=True)
CURVES = {
    "none": lambda x: x,
    "gelu": lambda x: x / (1 + np.exp(-1.702 * x)),
    "silu": lambda x: x / (1 + np.exp(-x)),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
}


def test_projection(rng, columns):
    m, k, n = upto(rng, 70), pick(rng, 64, 192), pick(rng, 16, 96, 128)
    op = ProjectionGEMM(
        M=m, K=k, N=n, b_col_maj=pick(rng, False, False, True), epilogue=pick(rng, *CURVES),
        precision=pick(rng, "medium", "high"), rounding=pick(rng, "conv_even", "floor"),
        gelu=pick(rng, "fp32", "bf16_steps"), ct_k=pick(rng, None, 32),
    )  # fmt: skip
    a, b = normal(rng, m, k), normal(rng, k, n) / 8
    b = b.astype(bfloat16)
    stored = b.T.copy() if op.b_col_maj else op.pack_b(b)
    plain = stored if op.b_col_maj else b
    expected = CURVES[op.epilogue.value](wide(a) @ wide(b)).astype(bfloat16)
    tolerance = op.tolerance()
    for result in (run(op, a, stored)[0], op.reference(a, stored), op.reference(a, plain)):
        assert compare(result, expected, tolerance, bound=tolerance.bound(a, plain)), op


@on_npu2
@pytest.mark.parametrize("rounding", ["conv_even", "floor"])
def test_medium_precision_multiplies_blocks(columns, rounding):
    rng = np.random.default_rng(0)
    # Small whole numbers and one large one make every product exact, and every block lose bits.
    a, b = (rng.integers(-3, 4, shape).astype(np.float32) for shape in [(8, 64), (16, 64)])
    a[:, ::8], b[:, 3::8] = 256, -320
    left, right = (wide(bfp.quantize(x, rounding=rounding)) for x in (a, b))
    a, b = a.astype(bfloat16), b.astype(bfloat16)
    exact = left @ right.T
    step = 2.0 ** (np.frexp(exact)[1] - 8)
    expected = (np.floor if rounding == "floor" else np.rint)(exact / step) * step
    packed = ProjectionGEMM(M=8, K=64, N=16, rounding=rounding)
    assert np.array_equal(run(packed, a, packed.pack_b(b.T))[0], expected)
    assert np.array_equal(run(packed.replace(b_col_maj=True), a, b)[0], expected)


def test_pack_b_follows_the_order_that_cores_read():
    b = normal(np.random.default_rng(0), 64, 64)
    op = ProjectionGEMM(M=8, K=64, N=64, tile_n=32, ct_k=16, precision="high")
    tiles = b.reshape(4, 2, 8, 2, 4, 8)
    assert np.array_equal(op.pack_b(b), np.einsum("abcdef->daebcf", wide(tiles)).ravel())
    blocks = np.einsum("abcdef->daebfc", np.float32(tiles)).ravel()
    expected = bfp.encode(blocks, rounding="conv_even")
    assert np.array_equal(op.replace(precision="medium").pack_b(b), expected)


def test_a_graph_infers_the_packed_shape_and_bounds_the_rows():
    rng = np.random.default_rng(0)
    a, b = normal(rng, 16, 64), normal(rng, 64, 32)
    op = ProjectionGEMM(M=16, K=64, N=32, epilogue=Epilogue.SILU, epilogue_modes=["silu"])
    assert op.epilogue_modes == (Epilogue.SILU,)

    class Project(iron.Graph):
        def body(self, x, w, *, n: iron.Scratchpad[np.int32]):
            return ProjectionGEMM.step(x[:n], w, epilogue="silu")

    packed = op.pack_b(b)
    version = Project().compile(x=a.shape, w=(packed.shape, np.uint8), check=True)
    result, tolerance = version(a, packed, n=5).reshape(16, 32)[:5], op.tolerance()
    assert compare(result, op.reference(a[:5], b), tolerance, bound=tolerance.bound(a[:5], b))


def test_q4nx_keeps_weights_within_half_a_step():
    weights = normal(np.random.default_rng(0), 64, 512)
    blocks = q4nx.encode(weights)
    assert blocks.shape == (2, 2, 5120) and blocks.size == q4nx.packed_bytes(weights.size)
    steps = np.ptp(wide(weights).reshape(64, -1, 32), axis=2).repeat(32, axis=1) / 15
    assert np.all(abs(q4nx.decode(blocks) - wide(weights)) <= 0.57 * steps)
    with pytest.raises(ValueError, match="multiple of 32 outputs"):
        q4nx.encode(weights[:5])


@on_npu2
def test_dequantized_weights_feed_a_projection(columns):
    rng = np.random.default_rng(0)
    blocks = q4nx.encode(normal(rng, 192, 512))
    strips = blocks.reshape(3, 2, 2, 5120).swapaxes(1, 2)
    op = DequantBFP(K=512, N=128, run_out_features=64, run_period_out_features=128, cols=1)
    (packed,) = run(op, strips.ravel())
    assert np.array_equal(packed, op.reference(strips.ravel()))
    first = packed.reshape(-1, 2, 4608)[:2, 0]
    assert np.array_equal(first.ravel(), q4nx_dequant_ref(blocks[0, 0]))

    a, b = normal(rng, 8, 512), np.delete(q4nx.decode(blocks), np.s_[64:128], axis=0).T
    product = ProjectionGEMM(M=8, K=512, N=128)
    tolerance, b = product.tolerance(), b.astype(bfloat16, order="C")
    expected = (wide(a) @ wide(b)).astype(bfloat16)
    assert compare(run(product, a, packed)[0], expected, tolerance, bound=tolerance.bound(a, b))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"precision": "highest"}, "GEMM has the highest"),
        ({"bfp16_b": True, "b_col_maj": True}, "packed B"),
        ({"epilogue": "gelu", "epilogue_modes": ["silu"]}, "one of epilogue_modes"),
        ({"tile_n": 48}, "16, 32, 64 or 128"),
        ({"k_tile": 48}, "multiple of 48"),
        ({"N": 40}, "multiple of 16"),
    ],
)
def test_a_projection_names_what_it_refuses(changes, cause):
    with pytest.raises(ValueError, match=cause):
        ProjectionGEMM(**{"M": 8, "K": 64, "N": 64} | changes)


def test_an_operator_that_is_not_built_is_named():
    assert CATALOG["flm.DequantBFP"] is DequantBFP
    with pytest.raises(AttributeError, match="flm.LMHead is not built"):
        _ = flm.LMHead
    with pytest.raises(AttributeError, match="Resample is not built"):
        _ = iron.operators.Resample
