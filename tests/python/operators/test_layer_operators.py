"""Each operator on the device, against NumPy, on seeded random shapes and tunables."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

from aie.utils.verify import Tolerance
from iron import operators as ops
from on_device import check, normal, pick, run, upto, wide


def test_gemv(rng, columns):
    batches, repeat = pick(rng, (None, 1), (None, 1), (4, 2), (3, 3), (2, 1))
    m, k = pick(rng, 8 * upto(rng, 40), upto(rng, 99)), pick(rng, 32 * upto(rng, 9), upto(rng, 99))
    tiles = pick(rng, {}, {"tile_size_input": 1}, {"tile_size_input": 2, "tile_size_output": 2})
    op = ops.GEMV(
        M=m, K=k, num_batches=batches, repeat=repeat, num_aie_columns=upto(rng, columns),
        num_channels=upto(rng, 2), **tiles,
    )  # fmt: skip
    a, b = (normal(rng, *x.shape) for x in op.inputs)
    matrices = np.repeat(wide(a).reshape(-1, m, k), repeat, axis=0)
    expected = np.einsum("bmk,bk->bm", matrices, wide(b).reshape(-1, k)).reshape(op.C.shape)
    check(op, [a, b], expected)
    rows = upto(rng, m, 0)
    check(op, [a, b], expected[..., :rows], np.s_[..., :rows], valid_rows=rows)


def test_gemm_with_columns_that_share_a(rng, columns):
    shared = pick(rng, 2, 3, 4)
    m, k, n = upto(rng, 150), upto(rng, 60), 8 * shared * upto(rng, 4)
    op = ops.GEMM(
        M=m, K=k, N=n, tile_m=8, tile_n=8, shared_columns=shared, core_rows=upto(rng, 4),
        input_dtype=np.int8, output_dtype=np.int32, b_col_maj=pick(rng, False, True),
    )  # fmt: skip
    a, b = (rng.integers(-100, 100, shape, np.int8) for shape in [(m, k), (k, n)])
    check(op, [a, b.T.copy() if op.b_col_maj else b], (wide(a) @ wide(b)).astype(np.int64))
    assert op.resolved().num_aie_columns in range(shared, columns + 1, shared)


@pytest.mark.parametrize("integers", [False, True])
def test_gemm(rng, columns, integers):
    m, k, n = (pick(rng, 32 * upto(rng, 4), upto(rng, 90)) for _ in range(3))
    given, made = pick(rng, (bfloat16, bfloat16), (bfloat16, np.float32))
    if integers:
        given, made = pick(rng, (np.int8, np.int8), (np.int8, np.int32), (np.int16, np.int32))
    tiles = {f"tile_{axis}": pick(rng, None, 8, 24, 32) for axis in "mkn"}
    op = ops.GEMM(
        M=m, K=k, N=n, b_col_maj=pick(rng, False, True), c_col_maj=pick(rng, False, True),
        input_dtype=given, output_dtype=made, num_aie_columns=upto(rng, columns),
        core_rows=upto(rng, 4), **tiles,
    )  # fmt: skip
    a, b = (rng.uniform(-100, 100, shape).astype(given) for shape in [(m, k), (k, n)])

    def check_corner(rows, depth, **values):
        product = wide(a[:rows, :depth]) @ wide(b[:depth])
        product = product.astype(np.int64) if integers else product
        stored = np.ascontiguousarray(b.T if op.b_col_maj else b)
        part = np.s_[:, :rows] if op.c_col_maj else np.s_[:rows]
        check(op, [a, stored], product.T if op.c_col_maj else product, part, **values)

    check_corner(m, k)
    rows, depth = upto(rng, m), upto(rng, k, 0)
    a[:, depth:] = b[depth:] = 1 if integers else np.nan
    check_corner(rows, depth, valid_m=rows, valid_k=depth)


@pytest.mark.parametrize("name", ["RMSNorm", "LayerNorm"])
def test_norms(rng, columns, name):
    used, length = upto(rng, columns), pick(rng, 16, 576, 4096, 16 if name == "LayerNorm" else 22)
    rows, weighted, epsilon = used * upto(rng, 3), pick(rng, False, True), pick(rng, 1e-5, 0.5)
    op = ops.CATALOG[name](
        rows=rows, tile_size=length, weighted=weighted, epsilon=epsilon, num_aie_columns=used
    )
    inputs = [normal(rng, *x.shape) + bfloat16(0.5) for x in op.inputs]
    x = wide(inputs[0])
    x -= x.mean(-1, keepdims=True) if name == "LayerNorm" else 0
    expected = x / np.sqrt((x * x).mean(-1, keepdims=True) + epsilon)
    expected *= wide(inputs[1]) if weighted else 1
    check(op, inputs, expected)
    check(op, inputs, expected[:1], np.s_[:1], valid_rows=1)


def test_softmax(rng, columns):
    rows, cols = upto(rng, 20), pick(rng, 16, 37, 256, 1000, 4096, 5120, 4099)
    op = ops.Softmax(
        rows=rows, cols=cols, num_aie_columns=upto(rng, columns), num_channels=upto(rng, 2),
        block=pick(rng, None, None, 128),
    )  # fmt: skip
    x = normal(rng, rows, cols) * bfloat16(4)
    x[0, : cols // 2] = -np.inf

    def softmax(count):
        powers = np.exp(wide(x[:, :count]) - wide(x[:, :count]).max(-1, keepdims=True))
        return np.pad(powers / powers.sum(-1, keepdims=True), [(0, 0), (0, cols - count)])

    check(op, [x], softmax(cols), tolerance=Tolerance.bf16_ulps(1))
    count = upto(rng, cols, cols // 2 + 1)
    x[:, count:] = np.nan
    check(op, [x], softmax(count), tolerance=Tolerance.bf16_ulps(1), valid_cols=count)


def test_rope(rng, columns):
    turns, served, cols = upto(rng, 24), pick(rng, 1, 3, 70), 32 * upto(rng, 4)
    op = ops.RoPE(
        rows=turns * served, angle_rows=turns, cols=cols, two_halves=pick(rng, False, True),
        num_aie_columns=upto(rng, columns),
    )  # fmt: skip
    x, angles = (normal(rng, *each.shape) for each in op.inputs)
    real, imaginary = np.s_[:, ::2], np.s_[:, 1::2]
    factors = np.repeat(wide(angles[real]) + 1j * wide(angles[imaginary]), served, axis=0)
    if op.two_halves:
        real, imaginary = np.s_[:, : cols // 2], np.s_[:, cols // 2 :]
    turned, expected = (wide(x[real]) + 1j * wide(x[imaginary])) * factors, wide(x)
    expected[real], expected[imaginary] = turned.real, turned.imag
    check(op, [x, angles], expected)
    rows = upto(rng, len(x))
    check(op, [x, angles], expected[:rows], np.s_[:rows], valid_rows=rows)


def attention(op, q, k, v):
    """Of (heads, positions, d) arrays, the queries being the last positions."""
    k, v = (np.repeat(wide(x), len(q) // len(x), axis=0) for x in (k, v))
    behind = np.arange(-q.shape[1], 0)[:, None] - np.arange(-k.shape[1], 0)
    hidden = (op.causal & (behind < 0)) | (
        abs(behind) > (np.inf if op.window is None else op.window)
    )
    scores = np.where(hidden, -np.inf, wide(q) @ k.swapaxes(1, 2) / np.sqrt(op.d))
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True) @ v


@pytest.mark.parametrize("one_query", [False, True])
def test_mha(rng, columns, one_query):
    kv_heads, group, d = upto(rng, 3), pick(rng, 1, 3), pick(rng, 32, 64, 128)
    queries = 1 if one_query else upto(rng, 100, 2)
    keys = queries + upto(rng, 150, 0)
    op = ops.MHA(
        num_heads=kv_heads * group, num_KV_heads=kv_heads, seq_pad=queries, kv_len=keys, d=d,
        causal=pick(rng, True, True, False), window=pick(rng, None, None, 0, 37),
        heads_interleaved=pick(rng, False, True), kv_interleaved=pick(rng, False, True),
        B_q=pick(rng, None, 2, 16),
        **pick(rng, {"num_pipelines": upto(rng, columns), "cores_per_block": pick(rng, 1, 3)},
               {"num_pipelines": columns, "cores_per_block": 1}, {"pv_cores": 2}),
    )  # fmt: skip
    q = normal(rng, kv_heads * group, queries, d)
    k, v = normal(rng, kv_heads, keys, d), normal(rng, kv_heads, keys, d)

    def stored(x, interleaved):
        return np.ascontiguousarray(x.swapaxes(0, 1) if interleaved else x)

    def check_first(rows, count, **values):
        expected = attention(op, q[:, :rows], k[:, :count], v[:, :count])
        inputs = [stored(q, op.heads_interleaved), *(stored(x, op.kv_interleaved) for x in (k, v))]
        part = np.s_[:rows] if op.heads_interleaved else np.s_[:, :rows]
        close = Tolerance.relative(0.01, 0.01)
        check(op, inputs, stored(expected, op.heads_interleaved), part, close, **values)

    check_first(queries, keys)
    rows = upto(rng, queries)
    count = upto(rng, keys, rows)
    q[:, rows:] = k[:, count:] = v[:, count:] = np.nan
    check_first(rows, count, valid_queries=rows, valid_keys=count)


@pytest.mark.parametrize("queries", [1, 96])
def test_mha_gives_the_same_bits_in_every_layout(columns, queries):
    op = ops.MHA(num_heads=8, seq_pad=queries, kv_len=200, d=32, window=70, B_q=8)
    inputs = [normal(np.random.default_rng(i), *x.shape) for i, x in enumerate(op.inputs)]
    for values in ({}, {"valid_queries": queries // 2 + 1, "valid_keys": 150}):
        first, *others = (
            run(op.replace(num_pipelines=used, **layout), *inputs, **values)[0][
                :, : values.get("valid_queries")
            ]
            for used, layout in [
                (1, {}),
                (columns, {}),
                (columns, {"cores_per_block": 1}),
                (2 * columns // 3, {"pv_cores": 2}),
            ]
        )
        assert all(np.array_equal(other, first) for other in others)


@pytest.mark.parametrize("causal", [False, True])
def test_mha_padding_rows_are_zero(columns, causal):
    op = ops.MHA(num_heads=2, seq_len=40, causal=causal, B_q=16)
    q, k, v = normal(np.random.default_rng(0), 3, 2, 64, 64)
    expected = attention(op, q[:, :40], k[:, :40], v[:, :40])
    padded = np.pad(expected, [(0, 0), (0, 24), (0, 0)])
    check(op, [q, k, v], padded, tolerance=Tolerance.relative(0.01, 0.01))


@pytest.mark.parametrize("cores", [1, 3])
def test_mha_takes_the_ends_of_its_real_rows(columns, cores):
    op = ops.MHA(num_heads=1, seq_pad=128, kv_len=192, d=16, B_q=16, cores_per_block=cores)
    q, k, v = (normal(np.random.default_rng(i), *x.shape) for i, x in enumerate(op.inputs))
    expected = np.pad(attention(op, q[:, :21], k[:, :85], v[:, :85]), [(0, 0), (0, 107), (0, 0)])
    for ends in ({"s_q": 85}, {"s_q": 85, "s_kv": 85}):
        check(op, [q, k, v], expected, tolerance=Tolerance.relative(0.01, 0.01), **ends)


def test_sample(rng, columns):
    vocab, steps = pick(rng, 2, 77, 1024, 20000), 8
    drawable = pick(rng, vocab, upto(rng, vocab))
    op = ops.Sample(
        vocab=vocab, drawable=drawable, steps=steps, cores=upto(rng, 6), chunk=pick(rng, None, 250)
    )
    # Rounding makes ties.
    logits = np.round(wide(normal(rng, vocab)) * pick(rng, 0, 2, 50)).astype(bfloat16)
    temperatures = rng.choice(np.float32([0, 0.7, 40]), steps)
    ranks, uniforms = rng.integers(1, 65, steps), rng.integers(2**53, size=steps)
    draws = np.column_stack(
        [temperatures.view(np.int32), np.int32(ranks), uniforms.view(np.int32).reshape(-1, 2)]
    )
    values = wide(logits[:drawable])
    for step, (temperature, rank) in enumerate(zip(wide(temperatures), ranks, strict=True)):
        expected = values.argmax()
        if temperature > 0:
            kept = np.flatnonzero(values >= np.sort(values)[-min(rank, drawable)])
            running = np.cumsum(np.exp((values[kept] - values.max()) / temperature))
            expected = kept[np.argmax(running > uniforms[step] / 2**53 * running[-1])]
        inputs, places = (
            (logits, draws, np.full(steps, -1, np.int32)),
            {"row": 4 * step, "at": step},
        )
        for tokens, token in (op.reference(*inputs, **places), run(op, *inputs, **places)):
            assert list(token) == [expected]
            assert list(tokens) == [expected if i == step else -1 for i in range(steps)]


def test_softmax_of_floats(rng, columns):
    rows, cols, window = upto(rng, 40), upto(rng, 100, 14), pick(rng, None, 1, 12)
    op = ops.Softmax(
        rows=rows, cols=cols, input_dtype=np.float32, has_addend=pick(rng, False, True),
        soft_cap=pick(rng, None, 3.0, 50.0), window=window, period=window and 16,
    )  # fmt: skip
    inputs = [np.float32(10 * rng.normal(size=(rows, cols))) for _ in op.inputs]
    scores = sum(map(wide, inputs))
    scores = op.soft_cap * np.tanh(scores / op.soft_cap) if op.soft_cap else scores
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    for row in range(rows) if window else ():
        position, shift = row % 16, row % 2
        weights[row, : max(shift, window - 1 - position + shift)] = weights[
            row, window + shift :
        ] = 0
    expected = weights / weights.sum(axis=1, keepdims=True)
    check(op, inputs, expected)
    valid = upto(rng, rows)
    check(op, inputs, expected[:valid], np.s_[:valid], valid_rows=valid)


def test_transpose(rng, columns):
    m, n = (pick(rng, 64 * upto(rng, 3), upto(rng, 70)) for _ in range(2))
    op = ops.Transpose(
        M=m, N=n, num_batches=pick(rng, None, 3), m=pick(rng, None, 16), n=pick(rng, None, 128),
        num_aie_columns=upto(rng, columns), num_channels=upto(rng, 2),
    )  # fmt: skip
    x = normal(rng, *op.x.shape)
    check(op, [x], x.swapaxes(-1, -2))


def test_dequant(rng, columns):
    tile, group, used = pick(rng, 256, 4096), pick(rng, 16, 32, 128), upto(rng, columns)
    tiles = used * upto(rng, 2)
    op = ops.Dequant(size=tiles * tile, tile_size=tile, group_size=group, num_aie_columns=used)
    levels, scales = rng.integers(16, size=(tiles, tile)), normal(rng, tiles, tile // group)
    packed = np.hstack([np.uint8(levels[:, ::2] + 16 * levels[:, 1::2]), scales.view(np.uint8)])
    check(op, [packed.ravel()], (levels * np.repeat(wide(scales), group, axis=1)).ravel())


@pytest.mark.parametrize(
    ("name", "fields", "cause"),
    [
        ("GEMV", {"M": 64, "K": 64, "tile_size_output": 6}, "must divide M"),
        ("GEMV", {"M": 64, "K": 64, "tile_size_input": 4, "tile_size_output": 2}, "multiple of 4"),
        ("GEMV", {"M": 64, "K": 8192, "tile_size_input": 4}, "core's memory"),
        ("GEMV", {"M": 64, "K": 64, "num_aie_columns": 9}, "the device has"),
        ("GEMV", {"M": 64, "K": 64, "num_batches": 3, "repeat": 2}, "must divide num_batches"),
        ("GEMM", {"M": 64, "K": 64, "N": 64, "tile_m": 12}, "multiple of 8"),
        ("GEMM", {"M": 64, "K": 64, "N": 64, "tile_m": 128, "tile_n": 128}, "core's memory"),
        ("GEMM", {"M": 64, "K": 64, "N": 64, "input_dtype": np.int8}, "no narrower"),
        ("LayerNorm", {"rows": 1, "tile_size": 24}, "multiple of 16"),
        ("RMSNorm", {"rows": 3, "tile_size": 64, "num_aie_columns": 2}, "shared equally"),
        ("Softmax", {"rows": 1, "cols": 64, "block": 32, "streamed": False}, "must be streamed"),
        ("Softmax", {"rows": 1, "cols": 64, "soft_cap": 5}, "input_dtype of float32"),
        ("RoPE", {"rows": 5, "cols": 64, "angle_rows": 2}, "multiple of 2"),
        ("MHA", {"num_heads": 4, "seq_len": 64, "B_q": 24}, "must divide 64"),
        ("MHA", {"num_heads": 4, "seq_len": 64, "d": 256, "B_q": 64}, "core's memory"),
        ("MHA", {"num_heads": 4, "seq_len": 64, "num_pipelines": 9}, "takes a column"),
        ("Sample", {"vocab": 64, "chunk": 7}, "multiple of 2"),
        ("Transpose", {"M": 256, "N": 256, "m": 128, "n": 128}, "at most 8192"),
        ("Dequant", {"size": 5000}, "multiple of 4096"),
    ],
)
def test_illegal_settings_are_named(columns, name, fields, cause):
    with pytest.raises(ValueError, match=cause):
        ops.CATALOG[name](**fields).resolved()
