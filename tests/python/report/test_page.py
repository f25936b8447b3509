"""The report in headless Chromium."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote

import pytest

from designs import ironsand, script
from pages import pages_of

HERE = Path(__file__).parent
HOSTILE = "</script><!--<script>hacked=1</script><img src=x onerror=hacked=1>\"'&amp;\\\u2028${x}"
PROGRAM = f"""
import contextlib, runpy, sys; sys.path.append({str(HERE.parent)!r})
from pages import *
from ml_dtypes import bfloat16
from iron import Graph
from iron.functional import silu

lanes("plain", 2, 8192, 1024, square)
lanes({HOSTILE!r}, 1, 8192, 1024, square, label=lambda name: {HOSTILE!r} + name + "w" * 500)
lanes("long", 1, 1 << 20, 16, copy)

class Deep(Graph):
    def body(self, x):
        for _ in range(150):
            x = silu(x) * x
        return x

graph = Deep()
for _ in range(2):
    graph(np.ones((4, 256), bfloat16))

with contextlib.suppress(Exception):
    runpy.run_path({str(HERE.parents[2] / "examples/broken/stalled_broadcast.py")!r})
"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    result = ironsand("run", "--report", folder / "report.html", script(folder, PROGRAM))
    assert result.returncode == 0, result.stderr
    return folder / "report.html"


@pytest.fixture(scope="module")
def seen(report):
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("needs chromium, which `make test` installs")
    probed = report.with_name("probed.html")
    probe = f"<script>{{{(HERE / 'probe.js').read_text()}}}</script></head>"
    probed.write_text(report.read_text().replace("</head>", probe, 1))
    flags = [
        "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--no-first-run",
        "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={report.parent / 'profile'}", "--window-size=1400,900",
        "--virtual-time-budget=10000", "--dump-dom",
    ]  # fmt: skip
    result = subprocess.run(
        [chromium, *flags, probed.as_uri()], capture_output=True, text=True, timeout=300
    )
    found = re.search(r"SEEN (\S+) END", result.stdout)
    assert found, result.stderr
    return json.loads(unquote(found[1]))


def titled(seen, title):
    return next(page for page in seen["pages"] if page["title"] == title)


def test_every_page_draws_and_zooms(seen):
    assert (seen["errors"], len(seen["pages"])) == ([], 6)
    for page in seen["pages"]:
        assert page["ink"] > 0.1 and page["zooms"] and not page["overflows"], page["title"]
        assert not re.search(r"\b(NaN|undefined|null|Infinity)\b", page["text"])


def test_a_design_shows_its_array_and_its_tracks(seen, report):
    page = titled(seen, "plain")
    assert page["sentence"] == pages_of(report)["plain"]["verdict"]["sentence"]
    assert (page["tiles"], page["flows"]) == (3, 4)
    assert page["tips"] == ["traced code", "in0", "in1", "out0", "out1"]
    # With a ruler and the sequence: two cores and eight channels, then the last tile's three.
    assert page["tracks"] == [12, 5]
    assert "Memory: 17 KiB of 64 KiB" in page["details"]
    assert "(0, 3) lane #1" in page["details"] and "lane #0" in page["text"]


def test_names_stay_text(seen):
    page = titled(seen, HOSTILE)
    assert page["tips"][1].startswith(HOSTILE + "in0")
    assert HOSTILE + "lane" in page["details"]
    assert (seen["hacked"], page["foreign"]) == (False, 0)


def test_a_deadlock_is_drawn_on_the_array(seen):
    page = titled(seen, "stalled_broadcast")
    assert "wait for one another in a cycle" in page["sentence"]
    assert {"total (0, 2)", "centre (0, 3)"} <= set(page["stuck"])
    # In a cycle, the last party waits for one too.
    assert page["arrows"] == len(page["badges"]) >= 4
    assert "cons(depth=6)" in page["text"]
    assert "Each core at the deadlock" in page["text"]
    assert "centrewaits for data in 'totals'stalled_broadcast.py:27" in page["text"]


def test_a_graph_groups_its_steps_and_opens_them(seen):
    page = titled(seen, "Deep")
    assert page["rows"] == 2
    assert "the last of 2 calls" in page["text"] and "300 steps" in page["sentence"]
    step = seen["pages"][seen["pages"].index(page) + 1]
    assert step["tiles"] > 0 and "the slowest of 150 runs" in step["text"]


def test_a_long_run_is_summarised(report):
    timeline = pages_of(report)["long"]["timeline"]
    core = next(track for track in timeline["tracks"] if track["kind"] == "core")
    assert timeline["detailedUntil"] < timeline["nanoseconds"]
    assert [state["count"] for state in core["states"] if state["activity"] == "kernel"] == [65536]
    assert report.stat().st_size < 3 << 20


def test_the_page_needs_no_other_file(report):
    markup = re.sub(r'<script type="application/json".*', "", report.read_text())
    assert not re.search(r"\bsrc=|<link|@import|url\(|fetch\(|innerHTML", markup)
