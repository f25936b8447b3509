import argparse
from types import SimpleNamespace

import numpy as np
import pytest

import aie.iron as iron
from aie.utils import verify
from aie.utils.benchmark import BenchmarkResult, Stats, run_iters
from aie.utils.hostruntime import argparse as options
from aie.utils.hostruntime.cli import run_design_cli
from aie.utils.ml import DataShaper
from aie.utils.test import create_npu_kernel


def test_nearly_equal_is_relative_to_both_sides():
    a, b = [1.0, 1.0, np.inf, np.nan, 0.0], [1.29, 1.3, np.inf, np.nan, 0.4]
    assert verify.nearly_equal(a, b).tolist() == [True, False, True, False, False]
    assert verify.nearly_equal(a, b, rtol=0, atol=0.5).tolist() == [True, True, True, False, True]
    assert verify.count_mismatches(a, b) == (1, 2)
    assert verify.count_mismatches(a, b, stop_at_nonfinite=False) == (3, 5)


def test_assert_pass_prints_or_exits(capsys):
    verify.assert_pass([1.0], [1.2], atol=0)
    assert capsys.readouterr().out == "PASS!\n"
    with pytest.raises(SystemExit, match="^FAIL! why$"):
        verify.assert_pass([1.0], [1.2], fail_msg="why")


def test_a_benchmark_is_printed_only_after_a_pass(capsys):
    bench = BenchmarkResult(Stats(9, 8, 10), Stats(2, 1, 3))
    verify.assert_close_with_benchmark([1.0], [1.4], bench=bench, ops=8000)
    assert ": 4.00 (predicted)\nPASS!" in capsys.readouterr().out
    with pytest.raises(SystemExit, match=r"mismatches: \[\[1\]\]"):
        verify.assert_close_with_benchmark([9, 99], [9, 98], bench=bench, mismatch_indices=True)


def test_run_iters_leaves_out_the_warmup():
    times = iter([9000, 1000, 3000])
    result = run_iters(lambda: (None, SimpleNamespace(npu_time=next(times))), warmup=1, iters=2)
    assert result.npu == Stats(2, 1, 3)
    assert run_iters(max, 1, 2).npu is None
    with pytest.raises(ValueError, match="iters"):
        run_iters(max, iters=0)


def test_options():
    parser = argparse.ArgumentParser()
    options.add_compile_args(parser, with_pdi=True)
    options.add_runtime_args(parser, with_io_sizes=True, with_benchmark=True)
    opts = parser.parse_args(["--xclbin", "x", "-d", "npu", "-t", "8", "--no-verify"])
    assert (opts.dev, opts.trace_size, opts.verify, opts.pdi_path) == ("npu", 8, False, None)
    assert (opts.warmup, opts.iters, opts.out_size, opts.kernel) == (2, 5, 0, "MLIR_AIE")
    assert "--insts-path" in parser.format_help()


def test_the_command_line_prints_compiles_or_runs(tmp_path, capsys):
    @iron.jit
    def design(x: iron.InOut, *, size: iron.CompileTime[int]):
        return iron.algorithms.for_each(lambda v: v + 1, np.ndarray[(size,), np.dtype[np.int32]])

    parser, runs = argparse.ArgumentParser(), []
    options.add_compile_args(parser, with_emit_mlir=True)

    def main(*arguments):
        def record(opts):
            runs.append((opts.dev, iron.get_current_device().cols))

        try:
            opts = parser.parse_args(arguments)
            run_design_cli(
                design, opts, compile_kwargs=lambda _: {"size": 48}, run_and_verify=record
            )
        finally:
            iron.set_current_device(None)

    main("-d", "npu", "--emit-mlir")
    assert "memref<48xi32>" in capsys.readouterr().out
    xclbin, insts = str(tmp_path / "a.xclbin"), str(tmp_path / "a.bin")
    main("--xclbin-path", xclbin, "--insts-path", insts)
    main()
    assert runs == [("npu2", 1)]
    with pytest.raises(SystemExit, match="requires --insts-path"):
        main("--xclbin-path", xclbin)

    x = iron.zeros(48, dtype=np.int32)
    create_npu_kernel(argparse.Namespace(xclbin=xclbin, instr=insts, kernel="MLIR_AIE")).npu_kernel(
        x
    )
    assert x.numpy().tolist() == [1] * 48


def test_data_shaper_blocks_pads_and_undoes():
    shaper, image = DataShaper(), np.arange(16 * 2 * 3).reshape(16, 2, 3)
    blocked = shaper.reorder_mat(image, "YCXC8", "CYX")
    assert blocked.tolist() == image.reshape(2, 8, 2, 3).transpose(2, 0, 3, 1).ravel().tolist()
    restored = shaper.reorder_mat(blocked.reshape(image.shape), "YCXC8", "CYX", inverse=True)
    assert restored.tolist() == image.ravel().tolist()
    assert shaper.reorder_mat(np.array([[1, 2, 3], [4, 5, 6]]), "CRC2").tolist() == [
        1,
        2,
        4,
        5,
        3,
        0,
        6,
        0,
    ]
    with pytest.raises(ValueError, match="does not fit"):
        shaper.reorder_mat(image, "YX", "CYX")
