import json
import os
import struct

import numpy as np
import pytest
from ml_dtypes import bfloat16

from iron.lm import Checkpoint
from lm.tiny_model import write_raw, write_tensors

TENSORS = {
    "z.layers.0.weight": np.arange(6).reshape(2, 3).astype(bfloat16),
    "z.layers.1.weight": np.ones((40, 100), np.float32),
    "a.bias": np.zeros(2000, np.float16),
    "steps": np.array(7),
}


@pytest.mark.parametrize("alignment", [8, 1])
def test_reads_what_was_written(tmp_path, alignment):
    checkpoint = Checkpoint(write_tensors(tmp_path / "a.safetensors", TENSORS, alignment))
    assert list(checkpoint.tensors) == list(TENSORS)
    for name, array in checkpoint.tensors.items():
        checkpoint.release(array)
        assert array.dtype == TENSORS[name].dtype and array.flags.aligned
        np.testing.assert_array_equal(array, TENSORS[name])


def test_maps_the_file_and_never_changes_it(tmp_path):
    path = write_tensors(tmp_path / "model.safetensors", TENSORS)
    before = Checkpoint(path).fingerprint()
    bias = Checkpoint(tmp_path).tensors["a.bias"]
    with open("/proc/self/maps") as maps:
        ranges = [line.split()[0].split("-") for line in maps if str(path) in line]
    assert any(int(low, 16) <= bias.ctypes.data < int(high, 16) for low, high in ranges)
    bias[:] = 1
    assert Checkpoint(path).fingerprint() == before
    other = write_tensors(tmp_path / "b.safetensors", TENSORS | {"a.bias": bias})
    assert Checkpoint(other).fingerprint() != before


def test_trees(tmp_path):
    checkpoint = Checkpoint(write_tensors(tmp_path / "a.safetensors", TENSORS))
    assert checkpoint.tree().z.layers[0].weight[1, 2] == 5
    assert len(checkpoint.tree(layers=1).z.layers) == 1
    assert not checkpoint.tree("unread").z.layers[1].weight.any()
    drawn = checkpoint.tree("random", seed=1)
    assert drawn.z.layers[1].weight.std() == pytest.approx(0.1, rel=0.1)
    assert np.float32(drawn.a.bias).mean() == pytest.approx(0, abs=0.02)
    np.testing.assert_array_equal(drawn.a.bias, checkpoint.tree("random", seed=1).a.bias)


def entry(shape=(2,), offsets=(0, 8), dtype="F32"):
    return {"dtype": dtype, "shape": shape, "data_offsets": offsets}


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ({"w": entry(dtype="F7")}, '"w" has dtype "F7"'),
        ({"w": entry(shape=[3])}, '"w" is float32.3., which does not take'),
        ({"w": entry(shape=[2**40, 2**40, 0], offsets=[0, 0])}, "does not take"),
        ({"w": entry(shape=[2**38], offsets=[0, 2**40])}, '"w" ends at byte .* cut short'),
        ({"w": entry(shape=[-2])}, 'shape of "w"'),
        ({"w": entry(offsets=[8, 0])}, "does not take"),
        ({"w": entry(offsets=[0.0, 8])}, 'data_offsets of "w"'),
        ({"v": entry(), "w": entry()}, '"w" starts at byte 0'),
        ({"w": entry(shape=[1], offsets=[0, 4])}, "last 4 bytes"),
        ({"w": 3}, '"w" has no dtype'),
        ([], "not an object"),
        (b'{"w": ', "damaged at byte"),
        (b'{"w": 1e999}', "out of range"),
        pytest.param(b"[" * 10**6, "nested", id="deep"),
        pytest.param(b"[" + b"0," * 10**6, "values", id="wide"),
    ],
)
def test_a_lying_header_is_refused(tmp_path, header, cause):
    with pytest.raises(ValueError, match=f"bad.safetensors: .*{cause}"):
        Checkpoint(write_raw(tmp_path / "bad.safetensors", header, bytes(8)))


def test_other_files_are_refused(tmp_path):
    path = tmp_path / "model.safetensors"
    with pytest.raises(ValueError, match="model.safetensors: No such file"):
        Checkpoint(tmp_path)
    for content, cause in [(b"", "empty"), (b"abc", "short"), (struct.pack("<q", -1), "claims")]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=cause):
            Checkpoint(path)
    path.write_bytes(b"PK\3\4" + bytes(20))
    with pytest.raises(NotImplementedError, match="PyTorch"):
        Checkpoint(path)
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ValueError, match="not a regular file"):
        Checkpoint(tmp_path / "pipe")


def test_shards(tmp_path):
    def load(**shards):
        (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
        return Checkpoint(tmp_path)

    write_tensors(tmp_path / "1", {"a": np.array([1]), "b": np.array([2])})
    write_tensors(tmp_path / "2", {"c": np.array([3])})
    assert load(a="1", b="1", c="2").tensors == {"a": 1, "b": 2, "c": 3}
    for shards, cause in [
        ({"c": "../2"}, "beside it"),
        ({"c": 2}, "beside it"),
        ({"c": "3"}, "No such file"),
        ({"a": "1"}, 'does not list "b"'),
        ({"c": "2", "d": "2"}, '"d" is not in "2"'),
    ]:
        with pytest.raises(ValueError, match=cause):
            load(**shards)
