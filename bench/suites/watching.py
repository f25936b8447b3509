"""What a watch costs while it looks on, and that it costs nothing afterwards."""

from functools import partial

import numpy as np

import ironsand
from harness import Bench
from suites._designs import check_matmul, matmul, matmul_operands


def run(bench: Bench):
    size = 1024
    for dtype in (np.int16, np.int8):
        operands = matmul_operands(size, dtype)
        plain = partial(matmul, *operands, size=size, dtype=dtype)
        (before,) = bench.time(plain)

        def watched(call=plain):
            with ironsand.watch() as seen:
                call()
            return seen

        assert watched().origin(operands[2], 77).kernel is not None
        check_matmul(*operands)
        during, after = bench.time(watched, plain)
        work = f"32-core matmul, {dtype.__name__}, 1024^3"
        bench.record(f"{work}, watched", during, "plain run", after, at_most=5)
        bench.record("the same between watches", after, "before any watch", before, at_most=1.1)
