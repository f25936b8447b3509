"""The report names the cause that a design was built to have, and its advice helps."""

from pathlib import Path

import pytest

from designs import ironsand, script
from pages import pages_of

DESIGNS = f"""
import sys; sys.path.append({str(Path(__file__).parents[1])!r})
from pages import *

print(
    lanes("ddr", 8, 4 << 20, 2048, copy),
    lanes("ddr, narrower", 8, 4 << 20, 2048, copy, np.int16),
    lanes("core", 1, 1 << 18, 1024, square),
    lanes("core, shared", 4, 1 << 18, 1024, square),
    lanes("buffer", 1, 1 << 20, 2048, copy_slowly, depth=1),
    lanes("buffer, doubled", 1, 1 << 20, 2048, copy_slowly, depth=2),
    lanes("small", 1, 64, 64, copy),
)
"""


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bottlenecks")
    result = ironsand("run", "--report", folder / "report.html", script(folder, DESIGNS))
    assert result.returncode == 0, result.stderr
    pages = pages_of(folder / "report.html")
    for page, npu_time in zip(pages.values(), result.stdout.split(), strict=True):
        page["npu_time"] = int(npu_time)
    return pages


@pytest.mark.parametrize(
    ("name", "cause", "words", "advised"),
    [
        ("ddr", "ddr", ["is DDR: moving 32 MiB", "a narrower type"], "ddr, narrower"),
        (
            "core",
            "core",
            ["worker 'lane' on tile (0, 2)", "more workers (31 cores"],
            "core, shared",
        ),
        ("buffer", "shallow_fifo", ["single buffer of 'in0'", "depth to 2"], "buffer, doubled"),
    ],
)
def test_the_cause_is_named_and_the_advice_helps(pages, name, cause, words, advised):
    verdict = pages[name]["verdict"]
    assert verdict["cause"] == cause
    assert all(part in verdict["sentence"] for part in words), verdict["sentence"]
    assert pages[advised]["npu_time"] < 0.8 * pages[name]["npu_time"]


def test_a_cured_cause_is_not_named_again(pages):
    assert pages["buffer, doubled"]["verdict"]["cause"] in ("stream", "core")


def test_a_small_call_is_bound_by_dispatch(pages):
    assert pages["small"]["verdict"]["cause"] == "dispatch"


def test_every_figure_agrees_with_npu_time(pages):
    for page in pages.values():
        assert sum(page["verdict"]["parts"].values()) == pytest.approx(page["npu_time"], rel=0.01)
        assert page["timeline"]["nanoseconds"] == pytest.approx(page["npu_time"], rel=0.02)


def test_a_tile_shows_what_it_uses(pages):
    shim, core = pages["core"]["tiles"]
    assert [(region["name"], region["objects"], region["bytes"]) for region in core["regions"]] == [
        ("in0", 2, 8192), ("out0", 2, 8192), ("the stack", 1, 1024),
    ]  # fmt: skip
    assert (core["inputs"], core["locks"], core["descriptors"]) == ([1, 2], [4, 16], [4, 16])
    assert core["busy"] > 0.9 > shim["busy"]
    assert [(flow["from"], flow["to"], flow["bytes"]) for flow in pages["core"]["flows"]] == [
        (0, [1], 1 << 20), (1, [0], 1 << 20),
    ]  # fmt: skip
