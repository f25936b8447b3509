"""Single operators, against the CPU libraries."""

from functools import partial

import numpy as np
import torch
from ml_dtypes import bfloat16

import aie.utils
from harness import Bench, Peer
from iron.operators import GEMM, GEMV, RMSNorm, Softmax
from suites._threads import on_threads


def operands(op):
    """Device tensors for a call, and the same inputs for PyTorch."""
    torch.manual_seed(0)
    theirs = [torch.randn(x.shape, dtype=torch.bfloat16) for x in op.inputs]
    arrays = [x.view(torch.int16).numpy().view(bfloat16) for x in theirs]
    arrays += [np.zeros(y.shape, bfloat16) for y in op.outputs]
    return [aie.utils.DEFAULT_TENSOR_CLASS(x, dtype=bfloat16) for x in arrays], theirs


def check(ours, expected):
    actual, expected = np.float32(ours.numpy()), expected.float().numpy()
    np.testing.assert_allclose(actual, expected, rtol=0.02, atol=1e-3 * np.abs(expected).max())


def gemm(bench: Bench, size):
    op = GEMM(M=size, K=size, N=size)
    ours, (a, b) = operands(op)
    wide, out = (a.float().numpy(), b.float().numpy()), np.empty((size, size), np.float32)
    has_bf16 = "avx512_bf16" in bench.instructions
    bench.compare(
        f"GEMM, bf16, {size}^3",
        partial(op, *ours),
        Peer(
            "NumPy float32", partial(np.matmul, *wide, out=out), at_least=1.2 if has_bf16 else 0.85
        ),
        # Without bf16 instructions, PyTorch is far faster with a column-major B.
        Peer("PyTorch bf16", partial(torch.matmul, a, b.T.contiguous().T), at_least=0.9),
        rounds=5,
    )
    check(ours[-1], torch.from_numpy(out))


def against_pytorch(bench: Bench, work, op, function, at_least=1):
    ours, theirs = operands(op)
    peer = Peer("PyTorch bf16", partial(function, *theirs), at_least=at_least)
    bench.compare(work, partial(op, *ours), peer)
    check(ours[-1], peer.run())


def run(bench: Bench):
    for size in (1024, 2048):
        gemm(bench, size)
    against_pytorch(bench, "GEMV, bf16, 256 MB", GEMV(M=65536, K=2048), torch.mv, 1.4)
    rate = 2 * 65536 * 2048 / 1e9 / bench.rows[-1].ours.median
    bandwidth = bench.limits["GB/s"]
    bench.record("GEMV, bf16, 256 MB", rate, "a plain read", bandwidth, unit="GB/s", at_least=0.7)
    against_pytorch(
        bench,
        "RMSNorm, 4M values",
        RMSNorm(rows=2048, tile_size=2048, weighted=True),
        lambda x, weight: torch.rms_norm(x, (2048,), weight, 1e-5),
    )
    softmax = Softmax(rows=2048, cols=2048)
    against_pytorch(bench, "Softmax, 4M values", softmax, partial(torch.softmax, dim=-1))

    if bench.threads > 1:
        ours, _ = operands(GEMM(M=1024, K=1024, N=1024))
        one, two = (on_threads(n, GEMM(M=1024, K=1024, N=1024).compile) for n in (1, 2))
        peer = Peer("1 thread", partial(one, *ours), at_least=1.7)
        bench.compare("GEMM, 1024^3, on 2 threads", partial(two, *ours), peer)
