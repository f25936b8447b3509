"""A jit design follows whatever its generator reads, and is not generated again without need."""

import array
import collections
import dataclasses
import decimal
import enum
import functools
import importlib
import logging
import os
import random
import subprocess
import sys
import threading
import types
import weakref

import numpy as np
import pytest

import aie.iron as iron
from aie.iron import Buffer, CompileTime, In, Out
from aie.iron.device import Tile
from designs import script, stage, vector

GAIN = 0


def counting(term, **options):
    """Its outputs are `term`, and the number of calls since it was loaded."""

    def body(a, b, calls):
        calls[0] += 1
        b[0], b[1] = term, calls[0]

    return stage(body, vector(4), extra=[Buffer(initial_value=np.zeros(1, np.int32), **options)])


def outputs(design, **values):
    y = iron.zeros(4, dtype=np.int32)
    design(iron.zeros_like(y), y, **values)
    return y[0], y[1]


def reading(read):
    @iron.jit
    def design(x: In, y: Out):
        return counting(int(read()))

    return design


class Plain:
    k = 0

    def gain(self):
        return GAIN


class Private:
    __slots__ = ("__k",)

    def set(self, k):
        self.__k = k

    def get(self):
        return self.__k


class Forgetful:
    def __getstate__(self):
        return {}


class Settings(dict):
    pass


@pytest.fixture
def cfg(tmp_path, monkeypatch):
    script(tmp_path, "K = 0\n", "stale_cfg.py")
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("stale_cfg")
    del sys.modules["stale_cfg"]


def test_every_way_to_reach_a_value_is_followed(cfg, tmp_path, monkeypatch):
    def imported():
        from stale_cfg import K

        return K

    def function():
        pass

    plain, private, forgetful, settings = Plain(), Private(), Forgetful(), Settings()
    holder, file, name = types.SimpleNamespace(cfg=cfg), tmp_path / "k.txt", "k".upper()
    raw, ints, queue = bytearray(1), array.array("i", [0]), collections.deque([0])
    view, values, weak = memoryview(raw), settings.values(), weakref.ref(settings)
    exact, tensor, local = [None], iron.zeros(1, dtype=np.int32), threading.local()
    (installed := tmp_path / "site-packages").mkdir()
    script(installed, "K = 0\ndef get():\n    return K\n", "stale_installed.py")
    monkeypatch.syspath_prepend(installed)
    package = importlib.import_module("stale_installed")
    (folder := tmp_path / "folder").mkdir()
    log = logging.getLogger("stale")
    readers = {
        "an installed package": lambda: package.get(),
        "a folder": lambda: len(os.listdir(folder)),
        "whether a file exists": lambda: 1 + (folder / "2").exists(),
        "another process": lambda: subprocess.check_output(["cat", file]),
        "a new builtin": lambda: STALE_BUILTIN,  # noqa: F821
        "a log's level": lambda: log.level,
        "a mock of a library's function": lambda: os.cpu_count(),
        "the environment by another name": functools.partial(os.getenv, "STALE_OTHER"),
        "an import inside": imported,
        "an import by name": lambda: importlib.import_module("stale_cfg").K,
        "a module in an object": lambda: holder.cfg.K,
        "a computed attribute": lambda: getattr(cfg, name),
        "a computed global": lambda: globals()["gain".upper()],
        "a class attribute": lambda: plain.k,
        "a method's global": lambda: plain.gain(),
        "a private slot": lambda: private.get(),
        "what a pickle leaves out": lambda: forgetful.k,
        "a dict's attribute": lambda: settings.k,
        "a function's attribute": lambda: function.k,
        "a bytearray": lambda: raw[0],
        "an array": lambda: ints[0],
        "a deque": lambda: queue[0],
        "a decimal": lambda: exact[0],
        "a tensor": lambda: tensor[0],
        "a memoryview": lambda: view[0],
        "a dict's values": lambda: next(iter(values)),
        "a weak reference": lambda: weak().k,
        "a thread's own value": lambda: local.k,
        "a file": lambda: file.read_text(),
        "the environment": lambda: os.environ["STALE_K"],
        "getenv": lambda: os.getenv("STALE_K"),
        "the command line": lambda: sys.argv[0],
    }
    designs = {name: reading(read) for name, read in readers.items()}
    for k in (1, 2):
        monkeypatch.setitem(globals(), "GAIN", k)
        monkeypatch.setenv("STALE_K", str(k))
        monkeypatch.setattr(sys, "argv", [str(k)])
        cfg.K = Plain.k = forgetful.k = settings.k = settings["k"] = function.k = local.k = k
        raw[0] = ints[0] = queue[0] = tensor[0] = k
        exact[0] = decimal.Decimal(k)
        private.set(k)
        package.K = k
        log.setLevel(k)
        monkeypatch.setattr(os, "cpu_count", k.__int__)
        monkeypatch.setenv("STALE_OTHER", str(k))
        (folder / str(k)).touch()
        monkeypatch.setattr("builtins.STALE_BUILTIN", k, raising=False)
        file.write_text(str(k))
        found = {name: (outputs(each), outputs(each)) for name, each in designs.items()}
        assert found == dict.fromkeys(readers, ((k, 1), (k, 2)))


def test_random_numbers_are_drawn_again_only_from_another_state():
    design = reading(lambda: random.randrange(1000))
    for seed in (1, 2):
        random.seed(seed)
        first = random.Random(seed).randrange(1000)
        assert [outputs(design), outputs(design)] == [(first, 1), (first, 2)]


def test_a_module_as_a_compile_time_value(cfg):
    @iron.jit
    def design(x: In, y: Out, *, settings: CompileTime[object]):
        return counting(settings.K)

    for cfg.K in (1, 2):
        assert outputs(design, settings=cfg) == (cfg.K, 1)


def test_a_generator_that_reads_its_operand_follows_it():
    @iron.jit
    def design(x, y, term=0):
        return counting(int(x[0]) + term)

    x, y = iron.zeros(4, dtype=np.int32), iron.zeros(4, dtype=np.int32)
    for x[0] in (3, 4):
        design(x, y, term=10)
        assert y[0] == x[0] + 10


def test_a_change_that_leaves_the_design_the_same_keeps_its_state():
    state = {"term": 5, "other": 0}
    design = reading(lambda: state["term"])
    for state["other"] in range(1, 9):
        assert outputs(design) == (5, state["other"])


def test_equal_designs_of_different_origins_have_their_own_state():
    @iron.jit
    def tagged(x: In, y: Out, *, tag: CompileTime[int]):
        return counting(0)

    assert [outputs(tagged, tag=tag)[1] for tag in (1, 2, 1)] == [1, 1, 2]
    first, second = reading(lambda: 0), reading(lambda: 0)
    assert [outputs(design)[1] for design in (first, second, first)] == [1, 1, 2]


def test_ordinary_objects_do_not_make_the_generator_run_again(tmp_path, capsys):
    class Mode(enum.Enum):
        ON = 1

    @dataclasses.dataclass(frozen=True)
    class Shape:
        rows: int = 2

        @functools.cached_property
        def size(self):
            return self.rows * 2

    Pair = collections.namedtuple("Pair", "a b")
    held = [Mode.ON, Shape(), Pair(1, 2), logging.getLogger("x"), threading.Lock(), tmp_path]
    held += [np.random.default_rng(0), vector(4), np.dtype("i4"), Tile(0, 2), iron.kernels.add()]
    file = script(tmp_path, "7", "term.txt")

    @iron.jit
    def design(x: In, y: Out, *, function: CompileTime[object]):
        print("generated", len(held), file=sys.stdout)
        return counting(int(file.read_text()) + function(), name="calls")

    assert [outputs(design, function=lambda: 1) for _ in range(3)] == [(8, 1), (8, 2), (8, 3)]
    assert capsys.readouterr().out.count("generated") == 1
