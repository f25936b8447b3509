"""The pytest plugin, notebooks, and `ironsand tune` on a jit design."""

import html
import json
import os
import re
import sys
from pathlib import Path

import pytest
from jupyter_client import KernelManager

from designs import python, script
from ironsand._cli import main

HELPERS = Path(__file__).parents[1]
UNSET = f"""
import sys; sys.path.append({str(HELPERS)!r})
from designs import *

@iron.jit
def unset(x: iron.In, y: iron.Out):
    def body(x, y, total):
        y[0] = total[0] + x[0]
    return stage(body, vector(1), extra=[iron.Buffer(vector(1), name="total")])

x, y = iron.ones(1, dtype=np.int32), iron.zeros(1, dtype=np.int32)
"""
SUITE = """
import ironsand

def test_first(): unset(x, y)
def test_again(): unset(x, y)

def test_sound(npu, npu_device):
    assert iron.get_current_device().arch.name == {"npu1": "AIE2", "npu2": "AIE2p"}[npu_device]
    def body(x, y):
        y[0] = x[0] + 1
    run(lambda: stage(body, vector(1)), [4])
    assert npu.fifo("out").tolist() == [[5]]
"""


def run_pytest(folder, text, *flags, **variables):
    path = script(folder, text, "test_it.py")
    flags = ["-q", "-p", "ironsand.pytest_plugin", "-p", "no:cacheprovider", *flags]
    variables |= os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return python("-m", "pytest", *flags, path, cwd=folder, env=variables).stdout


def test_a_finding_is_in_the_warnings_summary(tmp_path):
    output = run_pytest(tmp_path, UNSET + SUITE, IRONSAND_SANITIZE="1")
    assert "4 passed, 1 warning" in output
    assert re.search(r"warnings summary.*test_it.py:\d: FindingWarning.*\[uninit", output, re.S)


def test_sanitizing_fails_each_test_that_draws_a_finding(tmp_path):
    output = run_pytest(tmp_path, UNSET + SUITE, "--ironsand-sanitize")
    assert "2 failed, 2 passed" in output
    assert re.findall(r"FAILED test_it.py::(\w+)", output) == ["test_first", "test_again"]


def test_the_installed_plugin_adds_no_warning_to_another_suite(tmp_path):
    path = script(tmp_path, "def test(): assert True", "test_it.py")
    output = python("-m", "pytest", "-q", "-p", "no:cacheprovider", path, cwd=tmp_path).stdout
    assert "1 passed in" in output


def test_the_plugin_loads_nothing_for_another_suite(tmp_path):
    text = "import sys\ndef test(): assert not {'ironsand._core', 'numpy'} & set(sys.modules)"
    assert "1 passed" in run_pytest(tmp_path, text, "--ironsand-sanitize")


@pytest.fixture
def cell(tmp_path, monkeypatch):
    """Runs a cell in a Jupyter kernel, and returns its streams and its value's forms by name."""
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    manager = KernelManager(transport="ipc", ip="kernel")
    manager.kernel_spec.argv[0] = sys.executable
    manager.start_kernel()
    client = manager.client()
    client.start_channels()

    def cell(code):
        shown = {"stdout": "", "stderr": ""}

        def hear(message):
            content = message["content"]
            shown.update(content.get("data", {}))
            if message["msg_type"] == "stream":
                shown[content["name"]] += content["text"]

        reply = client.execute_interactive(code, output_hook=hear, timeout=120)["content"]
        assert reply["status"] == "ok", reply
        return shown

    try:
        client.wait_for_ready(120)
        yield cell
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_a_notebook_shows_runs_and_designs_and_names_the_cell(cell):
    def page_in(shown):
        return html.unescape(re.fullmatch(r'<iframe .*srcdoc="([^"]*)"></iframe>', shown)[1])

    cell(UNSET)
    assert '"worker":{"name":"core"' in page_in(cell("unset")["text/html"])
    shown = cell("import ironsand\nwith ironsand.watch(sanitize=True) as run: unset(x, y)\nrun")
    assert shown["stderr"].startswith("Cell In[1]:7: warning:")
    assert '"contents":{"count":1' in page_in(shown["text/html"])
    assert cell("run.origin(y, 0)")["text/plain"].startswith("Cell In[1]:7: worker 'core'")


TUNED = f"""
import sys; sys.path.append({str(HELPERS)!r})
from designs import *
from aie.iron.controlflow import range_

@iron.jit
def scale(x: iron.In, y: iron.Out, *, size: iron.CompileTime[int], tile: iron.CompileTime[int] = 4):
    source, sink = ObjectFifo(vector(tile)), ObjectFifo(vector(tile))
    def body(source, sink):
        a, b = source.acquire(1), sink.acquire(1)
        for i in range_(min(tile, 64)):
            b[i] = a[i] * 3
        source.release(1)
        sink.release(1)
    assert size % tile == 0, "uneven"
    worker = Worker(body, [source.cons(), sink.prod()])
    return pipe([worker], source, sink, vector(size), vector(size))
"""


def test_tune_takes_the_fastest_setting_that_gives_the_same_results(tmp_path, capsys, monkeypatch):
    # The command changes these for its own process.
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(sys, "argv", [])
    target, best = f"{script(tmp_path, TUNED)}:scale", tmp_path / "best.json"
    assert main(["tune", target, "size=16384", "tile=256,16,64,7,16384", "-o", str(best)]) == 0
    rows = dict(line.split(maxsplit=1) for line in capsys.readouterr().out.splitlines()[:6])
    assert list(rows)[:3] == ["tile=64", "tile=16", "tile=4"]
    assert rows["tile=256"].startswith("rejected: y differs")
    assert rows["tile=7"] == "rejected: AssertionError: uneven"
    assert rows["tile=16384"].endswith("[memory]")
    assert json.loads(best.read_text()) == {"tile": 64}

    for words, error in [(["tile=1,2"], "no setting runs"), (["tiles=1,2"], "not a CompileTime")]:
        assert main(["tune", target, *words]) == 1
        assert error in capsys.readouterr().err
