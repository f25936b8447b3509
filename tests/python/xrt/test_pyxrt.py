"""XRT's stand-in, through `pyxrt`: the ways to run a kernel, and the host's mistakes."""

import gc
import os
import re
import subprocess
import sys
from unittest import mock

import numpy as np
import pytest

import aie.iron as iron
from aie.iron import ObjectFifo, Program, Runtime, ScratchpadParameter, Worker, sync_parameters
from aie.iron.device import NPU2
from aie.utils import DefaultNPURuntime, NPUKernel
from designs import python, script, vector

with mock.patch.dict(os.environ, IRONSAND_FORCE="1"):
    import pyxrt as xrt

TO_DEVICE = xrt.xclBOSyncDirection.XCL_BO_SYNC_BO_TO_DEVICE
FROM_DEVICE = xrt.xclBOSyncDirection.XCL_BO_SYNC_BO_FROM_DEVICE
STATE = xrt.ert_cmd_state
VALUES = np.arange(2048, dtype=np.int32)
BYTES = VALUES.nbytes


class Host:
    def __init__(self, folder):
        self.device = xrt.device(0)
        self.context = xrt.hw_context(self.device, str(folder / "aie.xclbin"))
        self.kernel = xrt.kernel(self.context, "MLIR_AIE")
        code = np.fromfile(folder / "insts.bin", np.uint32)
        self.lead = (3, self.holding(code, xrt.bo.cacheable), code.size)
        self.x, self.y = self.holding(VALUES), self.holding(0 * VALUES)

    def holding(self, array, flags=xrt.bo.host_only):
        buffer = xrt.bo(self.device, array.nbytes, flags, 0)
        buffer.write(array, 0)
        buffer.sync(TO_DEVICE)
        return buffer

    def prepared(self, *buffers):
        run = xrt.run(self.kernel)
        for index, value in enumerate([*self.lead, *buffers]):
            run.set_arg(index, value)
        return run


@pytest.fixture
def host(built, capfd):
    """Whatever a test has not taken from standard error is a false alarm."""
    yield Host(built)
    assert capfd.readouterr().err == ""


def added(buffer):
    buffer.sync(FROM_DEVICE)
    (amount,) = set(buffer.read(BYTES, 0).view(np.int32) - VALUES)
    return amount


def here(lines_up=1):
    return f"{__file__}:{sys._getframe(1).f_lineno - lines_up}"


def test_state_lasts_in_a_context_and_spare_arguments_are_ignored(host, built):
    for runs in (1, 2):
        state = host.kernel(*host.lead, host.x, host.y, 0, host.holding(VALUES[:1])).wait()
        assert (state, added(host.y)) == (STATE.ERT_CMD_STATE_COMPLETED, runs)
    assert (state == 4, str(state)) == (True, "ert_cmd_state.ERT_CMD_STATE_COMPLETED")
    other = Host(built)
    other.kernel(3, other.lead[1], other.lead[1].size(), host.y, other.y).wait2()
    assert added(other.y) == 3


def test_a_module_and_a_full_elf_bring_their_own_instructions(host, built):
    module = xrt.module(xrt.elf(str(built / "insts.elf")))
    xrt.ext.kernel(host.context, module, "MLIR_AIE")(3, 0, 0, host.x, host.y).wait2()
    assert added(host.y) == 1
    contents = (built / "full.elf").read_bytes()
    context = xrt.hw_context(host.device, xrt.elf(contents, len(contents)))
    z = xrt.ext.bo(host.device, BYTES)
    xrt.ext.kernel(context, "main:sequence")(host.y, z).wait2()
    assert added(z) == 2


def test_a_runlist_passes_results_on_through_sub_buffers(host):
    whole = host.holding(np.tile(VALUES, 3))
    a, b, c = (xrt.bo(whole, BYTES, part * BYTES) for part in range(3))
    view = np.frombuffer(whole.map(), np.int32).reshape(3, -1)
    del whole
    runs = xrt.runlist(host.context)
    runs.add(first := host.prepared(a, b))
    runs.add(host.prepared(b, c))
    for total in (1 + 2, 3 + 4):
        runs.execute()
        with pytest.raises(RuntimeError, match="wait for the runlist before you execute it again"):
            runs.execute()
        runs.wait()
        assert added(c) == view[2, 0] == total
    with pytest.raises(RuntimeError, match="in a runlist cannot be started alone"):
        first.start()


def test_a_tensor_lends_its_memory_to_a_run(host, built):
    whole = iron.zeros(2 * VALUES.size, dtype=np.int32)
    x, y = (whole.subview(offset, VALUES.shape) for offset in (0, BYTES))
    run = host.prepared(x.buffer_object(), y.buffer_object())
    x[:] = VALUES
    x.to("npu")
    run.start()
    run.wait2()
    assert np.array_equal(y.to("cpu").numpy(), VALUES + 1)
    # What a call outside XRT writes is no write of the host's.
    NPUKernel(built / "aie.xclbin", built / "insts.bin")(y, x)
    kept = y.buffer_object()
    del whole, x, y
    run.start()
    run.wait2()
    assert added(kept) == 1 + 1 + 2
    assert DefaultNPURuntime._device.get_info(xrt.xrt_info_device.name) == "NPU Strix"


def test_scratchpad_parameters_are_set_by_name(host, tmp_path, toolchain):
    from aie.utils.hostruntime.xrtruntime.parameter_scratchpad import ParameterScratchpad

    source, sink = ObjectFifo(vector(2)), ObjectFifo(vector(2))
    factor, start = (ScratchpadParameter(name, np.int32) for name in ("factor", "start"))

    def core(source, sink, factor):
        sink.acquire(1)[0] = source.acquire(1)[0] * factor.read()
        source.release(1)
        sink.release(1)

    def sequence(x, y):
        sync_parameters()
        source.prod().fill(x, sizes=[2], offset_parameter=start)
        sink.cons().drain(y, wait=True)

    runtime = Runtime(sequence, [vector(8), vector(2)])
    workers = [Worker(core, [source.cons(), sink.prod(), factor])]
    script(tmp_path, str(Program(NPU2(), runtime, workers).resolve_program()), "aie.mlir")
    command = ["aiecc", "--get-full-elf", "--get-scratchpad-parameters", "aie.mlir"]
    subprocess.run(command, cwd=tmp_path, env=toolchain, check=True)

    context = xrt.hw_context(host.device, xrt.elf(str(tmp_path / "aie.elf")))
    run = xrt.run(xrt.ext.kernel(context, "main:sequence"))
    parameters = ParameterScratchpad(run, tmp_path / "params.txt")
    run.set_arg(0, host.x)
    run.set_arg(1, host.y)
    for times, first in ((10, 5), (np.int64(7), np.int32(2))):
        parameters.write("factor", times)
        parameters.write("start", first)
        parameters.sync()
        run.start()
        run.wait2()
        host.y.sync(FROM_DEVICE)
        assert host.y.read(4, 0).view(np.int32) == times * first
    assert (parameters.read("factor"), parameters.read("start")) == (7 << 2, 2)
    with pytest.raises(ValueError, match="has 32 bits, which cannot hold 4294967296"):
        parameters.write("start", 2**32)
    with pytest.raises(RuntimeError, match="no scratchpad parameter 'gain'"):
        parameters.write("gain", 1)


def test_more_contexts_than_a_driver_opens_are_reported(host, capfd):
    def opened(count):
        return [xrt.hw_context(host.device, host.context.get_xclbin()) for _ in range(count)]

    gc.collect()
    for _ in range(2):
        opened(31)
    assert capfd.readouterr().err == ""
    opened(32)
    assert "more than 32 contexts open" in capfd.readouterr().err


def test_a_failed_run_is_explained_before_anyone_waits(host, capfd):
    run = host.kernel(*host.lead, host.holding(VALUES[:8]), host.y)
    line, said = here(), capfd.readouterr().err
    assert "[out-of-bounds]" in said and line in said
    assert run.wait() == STATE.ERT_CMD_STATE_ERROR
    with pytest.raises(RuntimeError, match="out-of-bounds"):
        run.wait2()
    host.kernel(*host.lead, host.x, host.y).wait2()
    assert added(host.y) == 1


def test_a_runlist_stops_at_the_run_that_fails(host, capfd):
    runs = xrt.runlist(host.context)
    members = [host.prepared(host.x, host.y) for _ in range(3)]
    members[1].set_arg(0, 2)
    for member in members:
        runs.add(member)
    runs.execute()
    with pytest.raises(RuntimeError, match="the opcode 2"):
        runs.wait()
    assert [int(member.state()) for member in members] == [4, 5, 6]
    assert capfd.readouterr().err.count("[unsupported]") == 1


def test_a_write_with_no_sync_is_reported_once_and_still_arrives(host, capfd):
    view = np.frombuffer(host.x.map(), np.int32)
    view[100] = -5
    view[1000] = -7
    host.x.sync(TO_DEVICE, 4, 400)
    for _ in range(2):
        host.kernel(*host.lead, host.x, host.y).wait2()
    (warning, _) = capfd.readouterr().err.splitlines()
    assert warning.startswith(f"{here(2)}: warning: the host changed byte 4000 of argument 3 and")
    host.y.sync(FROM_DEVICE)
    assert host.y.read(4, 4000).view(np.int32) == -7 + 2


def test_bytes_that_no_run_touches_need_no_sync(host):
    larger = host.holding(np.tile(VALUES, 2))
    larger.write(b"later", BYTES)
    host.kernel(*host.lead, larger, host.y).wait2()
    assert added(host.y) == 1


def dirty_output(host, run):
    host.y.write(VALUES, 0)
    run.start()


def stale_read(host, run):
    run.start()
    run.wait()
    host.y.sync(FROM_DEVICE, 64, 0)
    host.y.read(64, 0)
    host.y.read(65, 0)


def early_sync(host, run):
    run.start()
    host.y.sync(FROM_DEVICE)


def early_write(host, run):
    run.start()
    host.x.sync(TO_DEVICE)
    host.x.write(b"next", 0)
    host.x.sync(TO_DEVICE)


def two_contexts(host, run):
    kernel = xrt.kernel(xrt.hw_context(host.device, host.context.get_xclbin()), "MLIR_AIE")
    run.start()
    kernel(*host.lead, host.y, host.holding(VALUES)).wait()


def no_wait(host, run):
    host.kernel(*host.lead, host.x, host.y)


def nested_sub_buffer(host, run):
    whole = host.holding(np.tile(VALUES, 3))
    run.set_arg(3, xrt.bo(xrt.bo(whole, 2 * BYTES, 0), BYTES, BYTES))
    run.set_arg(4, xrt.bo(xrt.bo(whole, 2 * BYTES, BYTES), BYTES, BYTES))
    run.start()


def tensor_not_sent(host, run):
    x = iron.zeros(VALUES.size, dtype=np.int32)
    run.set_arg(3, x.buffer_object())
    x[5] = 1
    run.start()


def short_count(host, run):
    run.set_arg(2, 1)
    run.start()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (dirty_output, "byte 4 of argument 4 and did not sync it.*overwrite the result"),
        (stale_read, "reads a run's results with no sync"),
        (early_sync, "this sync comes before the wait"),
        (early_write, "changed this buffer before the wait"),
        (two_contexts, "reads argument 3, which a run of another context may still be writing"),
        (no_wait, "lets go of this run without waiting"),
        (nested_sub_buffer, "argument 4 is a sub-buffer of a sub-buffer.* byte 8192 .* byte 16384"),
        (tensor_not_sent, "changed byte 20 of argument 3 and did not sync it"),
        (short_count, "argument 2 says that there are 1 words"),
    ],
)
def test_each_mistake_is_one_warning_at_its_last_line(host, capfd, mistake, message):
    run = host.prepared(host.x, host.y)
    mistake(host, run)
    run.wait()
    last = max(line for *_, line in mistake.__code__.co_lines() if line)
    (found,) = re.findall(r".*warning.*", capfd.readouterr().err)
    assert re.match(f"{re.escape(__file__)}:{last}: warning: .*{message}", found)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda h, _: xrt.device(1), "there is no device 1"),
        (lambda h, _: xrt.bo(xrt.device(), 4, xrt.bo.host_only, 0), "needs an open device"),
        (lambda h, _: xrt.ext.bo(h.device, 0), "cannot have 0 bytes"),
        (lambda h, _: xrt.ext.bo(h.device, 1 << 60), "cannot make a buffer"),
        (lambda h, _: xrt.bo(h.x, 8, BYTES - 4), "sub-buffer of 8 bytes at offset 8188"),
        (lambda h, _: h.x.write(VALUES, 1), "cannot write 8192 bytes at offset 1"),
        (lambda h, _: h.x.read(1 << 60, 0), "cannot read"),
        (lambda h, _: h.x.sync(TO_DEVICE, 2, (1 << 64) - 1), "cannot sync"),
        (lambda h, _: h.x.write(VALUES[::2], 0), "gaps between its elements"),
        (lambda h, _: h.kernel(3, VALUES), "argument 1 must be a pyxrt.bo or an integer"),
        (lambda h, _: h.prepared().set_arg(99, 0), "no argument 99"),
        (lambda h, _: h.prepared().get_ctrl_scratchpad_bo(), "no scratchpad parameters"),
        (lambda h, _: xrt.run().start(), "this xrt::run is empty"),
        (lambda h, _: xrt.kernel(h.context, "MLIR"), 'no kernel named "MLIR"; it has "MLIR_AIE"'),
        (lambda h, _: xrt.hw_context(h.device, xrt.uuid("0" * 32)), "is not registered"),
        (lambda h, _: xrt.uuid("x" * 32), "is not a UUID"),
        (lambda h, f: xrt.xclbin(f"{f}/missing"), "missing"),
        (lambda h, f: xrt.xclbin(f"{f}/full.elf"), "open it as an xrt::elf"),
        (lambda h, f: xrt.hw_context(h.device, xrt.elf(f"{f}/insts.elf")), "needs a full ELF"),
    ],
)
def test_a_wrong_call_says_why(host, built, call, message):
    with pytest.raises((RuntimeError, TypeError, ValueError), match=message):
        call(host, built)


def test_only_ironsands_commands_hide_another_pyxrt(tmp_path, toolchain):
    script(tmp_path, "__doc__ = 'real'", "pyxrt.py")
    ask = ["-c", "import pyxrt; print(pyxrt.__doc__)"]
    plain = {name: value for name, value in os.environ.items() if name != "IRONSAND_FORCE"}
    assert "No module named 'pyxrt'" in python(*ask, env=plain).stderr
    assert python(*ask, env=plain, cwd=tmp_path).stdout == "real\n"
    assert python(*ask, env=toolchain, cwd=tmp_path).stdout.startswith("Ironsand's")
