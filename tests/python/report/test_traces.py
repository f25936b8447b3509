"""`--trace`, what it shares with `--report`, and the device's event trace."""

import inspect
import json
import runpy
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

import aie.iron as iron
from aie.dialects._aie_enum_gen import TraceMode, WireBundle
from aie.dialects.aie import AIEDevice, device, tile
from aie.extras.context import mlir_mod_ctx
from aie.iron import kernels
from aie.iron.algorithms import transform
from aie.utils import NPUKernel
from aie.utils.trace import (
    TraceConfig,
    configure_trace,
    get_cycles_summary,
    parse_trace,
    start_trace,
)
from aie.utils.trace.events import CoreEvent, PortEvent
from designs import ironsand, script, vector
from pages import copy, lanes, pages_of

HERE = Path(__file__).parent
PROLOGUE = f"import sys; sys.path.append({str(HERE.parent)!r})\nfrom pages import *\n"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NPU_CACHE_HOME", str(tmp_path / "cache"))


def run(text, *flags):
    return ironsand("run", *flags, script(Path(), PROLOGUE + text))


def tracks_of(path):
    """The slices, by the names of their process and thread."""
    events = json.loads(Path(path).read_text())["traceEvents"]
    processes = {e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name"}
    threads = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    tracks = defaultdict(list)
    for event in events:
        if event["ph"] == "X":
            tracks[processes[event["pid"]], threads[event["tid"]]].append(event)
    return tracks


def test_a_trace_has_a_track_for_each_core_and_channel():
    call = "print(lanes('a\"b', 1, 8192, 1024, copy))\n"
    result = run("import os; os.chdir('/')\n" + 2 * call, "--trace", "trace.json")
    tracks, host = tracks_of("trace.json"), "host (predicted times)"
    assert set(tracks) == {
        (host, "calls"), (host, "sequence"),
        ("shim tile (0, 0)", "MM2S 0 · in0"), ("shim tile (0, 0)", "S2MM 0 · out0"),
        ("core tile (0, 2)", "S2MM 0 · in0"), ("core tile (0, 2)", "MM2S 0 · out0"),
        ("core tile (0, 2)", "lane"),
    }  # fmt: skip
    for call, npu_time in zip(tracks[host, "calls"], result.stdout.split(), strict=True):
        assert (call["name"], call["dur"]) == ('a"b', pytest.approx(int(npu_time) / 1000, rel=0.01))
    core = tracks["core tile (0, 2)", "lane"]
    assert sum(event["cat"] == "kernel" for event in core) == 16
    assert {event["name"] for event in core if event["cat"] == "wait-data"} == {
        "waits for data in 'in0'"
    }
    sent = tracks["shim tile (0, 0)", "MM2S 0 · in0"]
    assert sum(event.get("args", {}).get("bytes", 0) for event in sent) == 2 * 4 * 8192
    for slices in tracks.values():
        for first, second in zip(slices, slices[1:], strict=False):
            assert first["ts"] + first["dur"] <= second["ts"] + 1e-6


def test_an_interrupted_program_and_its_child_each_write_a_file():
    script(Path(), PROLOGUE + "lanes('child', 1, 64, 64, copy)", "child.py")
    text = "import subprocess; subprocess.run([sys.executable, 'child.py'])\n"
    run(text + "lanes('parent', 1, 64, 64, copy); raise KeyboardInterrupt", "--report", "r.html")
    assert list(pages_of(Path("r.html"))) == ["parent"]
    assert [list(pages_of(path)) for path in Path().glob("r.*.html")] == [["child"]]


@pytest.mark.parametrize(
    ("flags", "problem"),
    [
        (["--report", "main.py"], "would overwrite main.py"),
        (["--trace", "missing/t.json"], "missing is not a folder"),
        (["--trace", "."], "it is a folder"),
        (["--trace", "same", "--report", "same"], "a file each"),
    ],
)
def test_a_bad_path_is_refused_before_the_run(flags, problem):
    result = run("print('ran')", *flags)
    assert (result.returncode, result.stdout) == (2, "")
    assert problem in result.stderr


def kernel_cycles(config):
    config.trace_to_json(config.physical_mlir_path, "events.json")
    [[name, *cycles]] = get_cycles_summary("events.json")
    assert name == "core_trace for tile2,0"
    return cycles


def test_the_event_trace_marks_each_kernel_call():
    small, large = TraceConfig(8192, "small.txt"), TraceConfig(8192, "large.txt")
    lanes("main", 2, 8192, 512, copy, trace=small)
    lanes("main", 2, 8192, 2048, copy, trace=large)
    short, long = kernel_cycles(small), kernel_cycles(large)
    assert (len(short), len(long)) == (8, 2)
    assert 1.5 * max(short) < min(long)

    events = parse_trace(large.read_trace(), Path(large.physical_mlir_path).read_text())
    assert {event["name"] for event in events if event["ph"] == "B"} == {
        "INSTR_EVENT_0", "INSTR_EVENT_1", "LOCK_STALL", "PORT_RUNNING_0", "PORT_RUNNING_1",
    }  # fmt: skip
    assert {"name": "MEMORY_STALL (not modelled)"} in [event["args"] for event in events]


def test_a_full_buffer_loses_the_later_events():
    config = TraceConfig(256)
    lanes("main", 1, 65536, 64, copy, trace=config)
    assert np.count_nonzero(config.read_trace()[::8]) == 8
    assert 0 < len(kernel_cycles(config)) < 100


def test_an_algorithm_and_its_stored_file_are_traced():
    @iron.jit
    def design(x: iron.In, y: iron.Out):
        return transform(kernels.passthrough(64), vector(256), tile_size=64, trace_size=4096)

    config = TraceConfig(4096)
    kernel = NPUKernel(*design.compile(), trace_config=config)
    kernel(iron.zeros(256, dtype=np.int32), iron.zeros(256, dtype=np.int32))
    assert len(kernel_cycles(config)) == 4


def test_the_scripts_parse_and_sum_up_a_trace(monkeypatch, capsys):
    config = TraceConfig(1024)
    lanes("main", 1, 128, 64, copy, trace=config)
    parse = ["parse.py", "--input", config.trace_file, "--mlir", config.physical_mlir_path]
    for command in ([*parse, "--output", "t.json"], ["get_trace_summary.py", "--input", "t.json"]):
        monkeypatch.setattr("sys.argv", command)
        runpy.run_path(Path(inspect.getfile(TraceConfig)).with_name(command[0]), None, "__main__")
    assert "2 whole kernel calls" in capsys.readouterr().out


def test_a_damaged_or_foreign_trace_is_refused():
    config = TraceConfig(1024)
    lanes("main", 1, 64, 64, copy, trace=config)
    words, text = config.read_trace(), Path(config.physical_mlir_path).read_text()
    for problem, arguments in {
        "is empty": (0 * words, text),
        "names no traced tile": (words, "module { aie.device(npu2) {} }"),
        "starts no packet": (words, text.replace("core 0 2", "core 1 2")),
        "is damaged": (words, text.replace("core 0 2", "core x")),
        "32-bit": ([-1], text),
    }.items():
        with pytest.raises(ValueError, match=problem):
            parse_trace(*arguments)
    Path(config.trace_file).write_text("not hexadecimal")
    with pytest.raises(ValueError, match="is not a trace"):
        config.read_trace()


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"coretile_events": [CoreEvent.LOCK_STALL] * 9}, "at most 8 events"),
        ({"coretile_events": ["LOCK_STALL"]}, "expected a trace event"),
        ({"core_trace_mode": TraceMode.EventPC}, r"EventPC.*\[unsupported\]"),
        (
            {
                "coretile_events": [
                    PortEvent(CoreEvent.PORT_IDLE_0, WireBundle.DMA, n) for n in (0, 1)
                ]
            },
            "must watch the same port",
        ),
    ],
)
def test_a_request_that_a_device_cannot_serve_is_refused(options, problem):
    with pytest.raises(Exception, match=problem), mlir_mod_ctx():

        @device(AIEDevice.npu2)
        def _():
            configure_trace([tile(0, 2)], **options)
            start_trace()
