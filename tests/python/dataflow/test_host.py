"""What a host program does around a design: its files, its tensors' writes, and its own life."""

import os
import types
from pathlib import Path

import numpy as np
import pytest

import aie.iron as iron
from aie.iron import Buffer, CompileTime, In, ObjectFifo, Out, Program, Runtime, Worker
from aie.utils import DefaultNPURuntime, HostRuntime, NPUKernel, TraceConfig, xrt
from aie.utils.benchmark import Stats, run_interleaved
from aie.utils.test import parse_args
from designs import ironsand, python, script, vector


@pytest.fixture(autouse=True)
def cache_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("NPU_CACHE_HOME", str(tmp_path))


@iron.jit
def window(
    x: In,
    y: Out,
    *,
    start: CompileTime[int] = 0,
    term: CompileTime[int] = 0,
    factor: CompileTime[int] = 1,
    channel: CompileTime[int] = 0,
    trace_size: CompileTime[int] = 0,
):
    """`factor` is a part of the configuration. `start` and `term` are parts of the sequence."""
    source, sink = ObjectFifo(vector(4), name=f"in{start}"), ObjectFifo(vector(4))
    parameter = Buffer(vector(1), use_write_rtp=True)

    def body(source, sink, parameter):
        a, b = source.acquire(1), sink.acquire(1)
        for i in range(4):
            b[i] = a[i] * factor + parameter[0]
        source.release(1)
        sink.release(1)

    def sequence(x, y, source, sink):
        parameter[0] = term
        source.fill(x, offset=start, sizes=[4])
        sink.drain(y, wait=True)

    worker = Worker(body, [source.cons(), sink.prod(), parameter])
    runtime = Runtime(sequence, [vector(32), vector(4), source.prod(channel=channel), sink.cons()])
    program = Program(iron.get_current_device(), runtime, [worker])
    program.enable_trace(trace_size, [worker])
    return program.resolve_program()


def compiled(folder, name, **values):
    return window.specialize(**values).compile(folder / f"{name}.xclbin", folder / f"{name}.bin")


def tensors():
    return iron.arange(32, dtype=np.int32), iron.zeros(4, dtype=np.int32)


def test_a_configuration_runs_the_sequence_of_its_instruction_file(tmp_path):
    configuration, own = compiled(tmp_path, "a", factor=10)
    _, other = compiled(tmp_path, "b", start=8, term=3)
    x, y = tensors()
    for instructions, first in ((own, 0), (other, 83), (own, 0)):
        NPUKernel(configuration, instructions)(x, y)
        assert y.numpy().tolist() == [first + 10 * i for i in range(4)]
    compiled(tmp_path, "b", start=4)
    NPUKernel(configuration, other)(x, y)
    assert y[0] == 40


def test_files_take_any_buffers_that_hold_their_transfers(tmp_path, capfd):
    kernel = NPUKernel(*compiled(tmp_path, "a", factor=10))
    x, longer = tensors()[0], iron.zeros(6, dtype=np.uint32)
    kernel(x, longer, iron.zeros(1))
    assert longer.numpy().tolist() == [0, 10, 20, 30, 0, 0]
    assert not capfd.readouterr().err
    with pytest.raises(Exception, match=r"\[out-of-bounds\]"):
        kernel(x, iron.zeros(3, dtype=np.int32))
    with pytest.raises(Exception, match="not a tensor of the call"):
        kernel(x)


def test_instructions_that_cannot_run_are_refused(tmp_path):
    configuration, own = compiled(tmp_path, "a")
    with pytest.raises(RuntimeError, match=r"output channel 1 of tile .*\[mismatch\]"):
        NPUKernel(configuration, compiled(tmp_path, "b", channel=1)[1])(*tensors())
    with pytest.raises(RuntimeError, match="missing.bin does not exist"):
        NPUKernel(configuration, tmp_path / "missing.bin")(*tensors())
    own.write_bytes(own.read_bytes()[:-9])
    with pytest.raises(ValueError, match="a.bin is damaged"):
        NPUKernel(configuration, own)(*tensors())


def test_the_least_recently_used_design_is_unloaded(tmp_path, monkeypatch):
    monkeypatch.setenv("XRT_CONTEXT_CACHE_SIZE", "2")
    runtime, (a, b, c) = HostRuntime(), (NPUKernel(*compiled(tmp_path, x)) for x in "abc")
    first, second = runtime.load(a), runtime.load(b)
    assert runtime.load(a) is first
    runtime.load(c)
    assert runtime.load(a) is first and runtime.load(b) is not second
    runtime.evict_context(a.xclbin_path)
    assert runtime.load(a) is not first


def write_inside_mutate(x):
    with x.mutate() as array:
        array[1] = 40


def write_and_sync(x):
    x.data[1] = 40
    x._sync_to_device()


def write_and_send_nothing(x):
    x.data[1] = 40
    x.to("npu")


def write_beside_a_sent_view(x):
    x.numpy()[1] = 40
    x.subview(64, (16,)).fill_(0)


@pytest.mark.parametrize(
    "write, is_sent",
    [
        (lambda x: x.__setitem__(1, 40), True),
        (lambda x: x.fill_(40), True),
        (lambda x: x.to("cpu").numpy().fill(40), True),
        (lambda x: x.numpy_view().fill(40), True),
        (lambda x: x.subview(0, (16,)).fill_(40), True),
        (write_inside_mutate, True),
        (write_and_sync, True),
        (lambda x: x.numpy()[1:].fill(40), False),
        (lambda x: x[1:3].fill(40), False),
        (lambda x: np.asarray(x)[1:].fill(40), False),
        (write_and_send_nothing, False),
        (write_beside_a_sent_view, False),
    ],
)
def test_a_write_that_is_never_sent_is_a_race(write, is_sent, monkeypatch, capsys):
    monkeypatch.setenv("IRONSAND_SANITIZE", "1")
    x, y = tensors()
    window(x, y)
    write(x)
    y.data.fill(0)  # The design does not read its output, so this is sound.
    window(x, y)
    printed = capsys.readouterr().err
    assert y[1] == 40
    assert (
        printed == "" if is_sent else "element 1 of argument 1" in printed and "[race]" in printed
    )


def test_a_result_needs_no_sending_and_a_region_starts_at_any_word(monkeypatch, capsys):
    monkeypatch.setenv("IRONSAND_SANITIZE", "1")
    x, held = tensors()[0], iron.zeros(33, dtype=np.int32)
    window(x, held.region(12, (4,)), term=5)
    window(held.region(4, (32,)), held.region(0, (4,)))
    assert held._data[:8].tolist() == [0, 0, 5, 6, 6, 7, 8, 0]
    assert capsys.readouterr().err == ""
    with pytest.raises(ValueError, match="32-bit word"):
        held.region(2, (4,))


@pytest.mark.parametrize("trace_size, after_output", [(0, False), (1024, False), (1024, True)])
def test_the_older_xrt_helpers(tmp_path, trace_size, after_output):
    files = compiled(tmp_path, "a", term=2, trace_size=trace_size)
    trace = tmp_path / "trace.txt"
    words = f"-x {files[0]} -i {files[1]} -k MLIR_AIE -t {trace_size} --trace-file {trace}"
    x, y, options = np.arange(32, dtype=np.int32), np.zeros(4, np.int32), parse_args(words.split())
    given = (np.int32, None, np.int32, x, None, y, 32, None, 4)
    assert xrt.setup_and_run_aie(*given, x[:4], options, after_output) == 1
    assert xrt.setup_and_run_aie(*given, x[:4] + 2, options, after_output) == 0
    assert trace.exists() == (trace_size > 0) and (not trace_size or trace.read_text())


@pytest.mark.parametrize("reuse", [False, True])
def test_a_host_can_add_the_trace_buffer_itself(tmp_path, reuse):
    handle = DefaultNPURuntime.load(NPUKernel(*compiled(tmp_path, "a", term=2, trace_size=1024)))
    config = TraceConfig(1024, last_tensor_shape=(4,), last_tensor_dtype=np.int32)
    config.reuse_output_buffer = reuse
    arguments = HostRuntime.prepare_args_for_trace([*tensors()], config)
    DefaultNPURuntime.run(handle, arguments)
    words, _ = HostRuntime.extract_trace_from_args(arguments, config)
    assert list(arguments[1]) == [2, 3, 4, 5] and len(words) == 256 and words.any()


def test_interleaved_timing_drops_a_slow_group():
    functions = [lambda us=us: types.SimpleNamespace(npu_time=1000 * us) for us in (10, 14, 16, 99)]
    timed = run_interleaved(functions, rounds=5, calls=2, groups=["a", "b", "c", None])
    assert [(each.median_us, each.n) for each in timed] == [(10, 5), (14, 5), (16, 2), (99, 5)]
    stats = Stats.from_samples([1, 2, 3, 10])
    assert (stats.avg_us, stats.median_us, stats.mad_us, stats.p95_us) == (4, 2.5, 1, 10)


@pytest.mark.parametrize("options", ["", "use_cache=False"])
def test_a_daemon_thread_may_be_calling_or_tracing_at_exit(tmp_path, options):
    program = f"""
        import sys, threading; sys.path.append({str(Path(__file__).parents[1])!r})
        from designs import *
        def body(a, b):
            for i in range(300):
                b[i] = a[i]
        @iron.jit({options})
        def design(x: iron.In, y: iron.Out):
            return stage(body, vector(1024))
        class Slow:
            def __del__(self, sleep=__import__("time").sleep):
                sleep(0.1)  # The other threads get their turn while Python is exiting.
        started, sys.slow = threading.Semaphore(0), Slow()
        def serve():
            while True:
                design(iron.zeros(1024, dtype=np.int32), iron.zeros(1024, dtype=np.int32))
                started.release()
        for _ in range(3):
            threading.Thread(target=serve, daemon=True).start()
        for _ in range(6):
            started.acquire()
    """
    result = python(script(tmp_path, program))
    assert (result.returncode, result.stderr) == (0, "")


def test_a_users_own_iron_is_chosen_apart_from_aie(tmp_path):
    text = "import iron, aie.iron; print(hasattr(iron, 'MINE'), hasattr(aie.iron, 'Worker'))"
    main = script(tmp_path, text)
    (tmp_path / "iron").mkdir()
    assert python(main).stdout == "False True\n", "a stray folder is no package"
    script(tmp_path, "MINE = 1", "iron/__init__.py")
    for result in (python(main), ironsand("run", main)):
        assert result.stdout == "True True\n" and result.stderr.count("note: `iron` is") == 1
    assert ironsand("run", "--iron", "ironsand", main).stdout == "False True\n"

    elsewhere = script(tmp_path, text, "other/main.py")
    on_path = os.environ | {"PYTHONPATH": str(tmp_path)}
    assert ironsand("run", elsewhere, env=on_path).stdout == "True True\n"
    installed = script(tmp_path, f"import site; site.addsitedir('{tmp_path}')\n{text}", "x/main.py")
    assert ironsand("run", installed).stdout == "False True\n"
    chosen = ironsand("run", "--iron", "own", installed)
    assert (chosen.stdout, chosen.stderr) == ("True True\n", "")
