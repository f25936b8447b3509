import concurrent.futures
import json
import multiprocessing
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from ml_dtypes import bfloat16

import iron
from aie.iron.device import NPU1
from designs import ironsand, script
from iron.operators import GEMV, Copy, ReLU, SiLU
from iron.tune import Point, Timed, cli, sweep, tune
from ironsand._cli import main
from tuned import Double, Gate, Head, narrow

USERS = {
    "entries": [
        {"operator": "GEMV", "num_aie_columns": 1},
        {"operator": "AXPY", "size": 64, "tile_size": 64},
    ],
    "fusions": [{"kind": "stream", "steps": [], "edges": []}],
}


def record(profile):
    graph = Gate()
    graph.profile = profile
    return [Timed(graph.record(x=(256,)))]


def arguments(*words):
    return cli.parser("test").parse_args(words)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IRONSAND_FORCE", "1")
    monkeypatch.setattr("sys.path", sys.path.copy())
    return lambda *words: (main(["tune", *words]), *capsys.readouterr())


def test_a_tuned_graph_is_faster_and_right():
    graph, lines = Gate(), []
    start = graph.profile = narrow()
    tuning = tune(graph, {"x": (256,)}, progress=lambda line, done: done and lines.append(line))
    assert graph.profile is start and len(start) == 1
    assert [step.count for step in tuning.steps] == [2, 1, 1]
    assert len(lines) == 3 and lines[0].startswith("[1/3] GEMV M=1024 K=256 (2 steps)")
    graph.profile = tuning.profile
    checked, version = (graph.compile(x=(256,), check=check) for check in (True, False))
    assert np.array_equal(checked(np.ones(256, bfloat16)), version(np.ones(256, bfloat16)))
    assert version.npu_time == pytest.approx(tuning.after)
    assert tuning.after < checked.npu_time < tuning.before
    again = tune(graph, {"x": (256,)})
    assert again.before == pytest.approx(tuning.after) and again.after <= again.before


def test_a_users_domains_refusals_and_mistakes():
    step = tune(Double(rows=64), dev=NPU1()).steps[0]
    assert {trial.tunables["columns"] for trial in step.trials} == {1, 2, 4}
    step = tune(Double(rows=64)).steps[0]
    refusals = {trial.tunables["columns"]: trial.refusal for trial in step.trials}
    assert refusals[8] == "8 is too wide" and "other results" in refusals[2]
    assert step.best.tunables == {"columns": 4, "shape": (1, 256)}


def test_a_bug_in_a_hook_is_not_taken_for_a_refusal():
    class Buggy(Double):
        def compatible(self):
            return 1 / (self.columns - 2)

    with pytest.raises(ZeroDivisionError):
        tune(Buggy(rows=64))


def test_only_given_tunables_are_pinned():
    op = ReLU(size=4096, tile_size=64)
    assert op.pinned == op.resolved().pinned == {"tile_size"}
    assert op.replace(num_channels=2).pinned == {"tile_size", "num_channels"}
    assert record(narrow())[0].recording.steps[0].op.pinned == frozenset()
    assert "tile_size" not in tune(op).steps[0].best.tunables
    first = tune(ReLU(size=4096, tile_size=64, pinned=())).steps[0].trials[0]
    assert first.tunables["tile_size"] == 64


def test_a_subclass_shares_its_bases_entry():
    class Mine(ReLU):
        pass

    class Both(iron.Graph):
        def body(self, x):
            return ReLU.step(Mine.step(x))

    (step,) = tune(Both(), {"x": (4096,)}).steps
    assert (step.cls, step.count) == (ReLU, 2)


def test_points_weigh_calls():
    def before(**call):
        recording = Head().record(x=(1 << 21,))
        return tune(lambda _: [Timed(recording, **call)], hold=[SiLU]).before

    short, long = before(values={"n": 64}), before(values={"n": 1 << 21})
    points = [Point(0.75, {}), Point(0.25, {"n": 1 << 21})]
    assert short < long
    assert before(values={"n": 64}, points=points) == pytest.approx(0.75 * short + 0.25 * long)


def test_contents_reach_the_steps():
    class Rows(iron.Graph):
        table = iron.weight(np.zeros((8, 64), bfloat16))

        def body(self, ids):
            return Copy.step(self.table[ids])

    def with_contents(**contents):
        recording = Rows().record(ids=((4,), np.int32))
        return tune(lambda _: [Timed(recording, contents=contents)], budget=0)

    assert with_contents(ids=np.arange(4, dtype=np.int32)).before > 0
    with pytest.raises(ValueError, match="must be int32"):
        with_contents(ids=np.zeros(4))
    with pytest.raises(KeyError, match="no tensor 'idz'"):
        with_contents(idz=np.zeros(4))


def dask_executor():
    from distributed import Client

    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with Client(n_workers=2, threads_per_worker=1, processes=True, **local) as client:
        yield client.get_executor()


def pool_executor(kind, **options):
    with kind(2, **options) as executor:
        yield executor


@pytest.fixture(params=["threads", "processes", "dask"])
def executor(request):
    spawn = multiprocessing.get_context("spawn")
    yield from {
        "threads": pool_executor(concurrent.futures.ThreadPoolExecutor),
        "processes": pool_executor(concurrent.futures.ProcessPoolExecutor, mp_context=spawn),
        "dask": dask_executor(),
    }[request.param]


def test_a_sweep_is_the_same_on_any_executor(executor):
    class Turn(iron.Graph):
        def body(self, x):
            return Copy.step(x.reshape(4, 8, 8).transpose(1, 0, 2))

    cases = [
        ((Head(), {"x": (1024,)}, {"n": 512}), {"dev": NPU1()}),
        ((Turn(), {"x": (256,)}), {}),
        ((Double(rows=64),), {}),
    ]
    for call, options in cases:
        here, there = sweep(*call, **options), sweep(*call, executor=executor, **options)
        assert len(here.steps[0].trials) > 4
        assert there.steps[0].trials == here.steps[0].trials
        assert list(there.profile) == list(here.profile)

    class Local(Double):
        pass

    if not isinstance(executor, concurrent.futures.ThreadPoolExecutor):
        with pytest.raises(ImportError, match="cannot import the operator .*Local"):
            sweep(Local(rows=64), executor=executor)


def test_merging_loses_nothing_of_the_users(tmp_path, capsys):
    real = tmp_path / "shared.json"
    real.write_text(json.dumps(USERS))
    real.chmod(0o640)
    (tmp_path / "npu2.json").symlink_to(real)
    path = cli.tune(arguments("--rounds", "2", "--hold", "SiLU"), record, tmp_path)
    assert path.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    stored = json.loads(real.read_text())
    assert stored["entries"][:2] == USERS["entries"] and stored["fusions"][0] == USERS["fusions"][0]
    assert iron.Profile.load(path).make(GEMV, M=1024, K=256).resolved().num_aie_columns > 1
    assert "(held)" in path.with_suffix(".report.txt").read_text()
    assert "no effect: --rounds" in capsys.readouterr().err


def test_a_profile_does_not_replace_what_is_no_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "npu2.json").symlink_to(tmp_path / "pipe")
    with pytest.raises(ValueError, match="not a regular file"):
        narrow().save(tmp_path / "npu2.json")
    assert (tmp_path / "pipe").is_fifo()


def test_nothing_is_saved_unless_validate_agrees(tmp_path):
    def validate(start, tuned):
        raise RuntimeError(f"{len(start)} entry became {len(tuned) > 1}")

    narrow().save(tmp_path / "npu2.json")
    before = (tmp_path / "npu2.json").read_text()
    with pytest.raises(RuntimeError, match="1 entry became True"):
        cli.tune(arguments(), record, tmp_path, validate)
    assert [path.read_text() for path in tmp_path.iterdir()] == [before]


@pytest.mark.parametrize("flag", ["--tunables-only", "--fusions-only", "--packings-only"])
def test_a_search_can_be_limited(flag, tmp_path):
    narrow().save(tmp_path / "npu2.json")
    tuned = iron.Profile.load(cli.tune(arguments(flag), record, tmp_path))
    fuses = any(entry.kind != "fold" for entry in tuned.fusions())
    changed = {"tunables": len(tuned) > 1, "fusions": fuses, "packings": bool(tuned.packings())}
    assert [f"--{name}-only" for name in changed if changed[name]] == [flag]


def test_what_is_not_built_is_named(tmp_path):
    with pytest.raises(NotImplementedError, match="--max-price"):
        cli.tune(arguments("--max-price=0"), record, tmp_path)


def test_upstreams_command_ranks_settings(capsys):
    words = "GEMV M=128 K=64 --calls 10 num_aie_columns=1 feed_b=false"
    assert cli.main(words.split()) == 0
    rows = [row for row in capsys.readouterr().out.splitlines()[1:] if "skipped" not in row]
    times = [float(row.split()[0]) for row in rows]
    assert len(times) > 4 and times == sorted(times)
    assert sum("(start)" in row for row in rows) == 1 and "feed_b" not in "".join(rows)


def test_the_command_tunes_a_script_for_a_device(tmp_path):
    model = script(
        tmp_path,
        f"""
        import sys; sys.path.append({str(Path(__file__).parents[1])!r})
        from tuned import Gate, narrow
        block = Gate()
        block.profile = narrow()
        assert __name__ != "__main__"
        """,
    )
    done = ironsand("tune", f"{model}:block", "x=256", "--device=npu1", "-o", tmp_path / "new")
    assert done.returncode == 0 and "[3/3]" in done.stderr and "tuned for npu1" in done.stdout
    entries = list(iron.Profile.load(tmp_path / "new" / "npu1.json"))
    assert entries[0] == next(iter(narrow())) and entries[1][1]["M"] == 1024


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("GEMX M=1", "no operator 'GEMX'"),
        ("GEMV M=64", "needs a value for K"),
        ("GEMV M=64 K", "'K' is not NAME=VALUE"),
        ("GEMV M=64 M=64", "M is given twice"),
        ("GEMV M=64 K=1,024", "K must be an integer"),
        ("GEMV M=64 K=64 --value valid_rows=65", "outside 0 to 64"),
        ("GEMV M=64 K=64 --hold Nothing", "no operator 'Nothing'"),
        ("absent.py:net", "absent.py"),
        ("model.py", "model.py:NAME"),
        ("tuned:net", "defines no 'net'"),
        ("tuned:narrow", "not a graph or an operator"),
        ("tuned:Head x=8,64", "not a shape"),
        ("tuned:Head x=64", "needs a value for 'n'"),
    ],
)
def test_the_command_names_a_mistake_and_writes_nothing(command, tmp_path, words, message):
    status, _, errors = command(*words.split())
    assert status == 1 and message in errors and not list(tmp_path.iterdir())


def test_a_broken_profile_is_left_as_it_is(command, tmp_path):
    (tmp_path / "npu2.json").write_text('{"entries": [\n  {oops}\n]}')
    status, _, errors = command("ReLU", "size=256")
    assert status == 1 and "npu2.json:2" in errors
    assert "oops" in (tmp_path / "npu2.json").read_text()
