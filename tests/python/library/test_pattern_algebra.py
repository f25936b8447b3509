"""Patterns built step by step, against what NumPy does with the same steps."""

import copy
import pickle

import numpy as np
import pytest

import aie.iron as iron
from aie.helpers.taplib import TensorAccessPattern
from aie.iron import In, ObjectFifo, Out, Program, Runtime, TaskGroup
from aie.iron.controlflow import range_

full = TensorAccessPattern.full


def random_step(rng, tap, view):
    """One operation, on a pattern and on the NumPy view that it stands for."""
    axis = int(rng.integers(view.ndim))
    size = view.shape[axis]
    part = int(rng.choice([d for d in range(1, size + 1) if size % d == 0]))
    before, after = view.shape[:axis], view.shape[axis + 1 :]
    match rng.integers(6):
        case 0:
            axes = rng.permutation(view.ndim)
            return tap.permute(axes), view.transpose(axes)
        case 1:
            return tap.split(axis, part), view.reshape(*before, -1, part, *after)
        case 2:
            return tap.partition(part, axis), np.stack(np.split(view, part, axis))
        case 3:
            return tap.repeat(2), np.stack([view, view])
        case 4:
            key = (..., slice(-part, 99, int(rng.integers(1, 4))), *[slice(None)] * len(after))
            return tap[key], view[key]
    key = (*[slice(None)] * axis, int(rng.integers(-size, size)), None)
    return tap[key], view[key]


def test_chains_of_operations_visit_what_numpy_selects():
    rng = np.random.default_rng(0)
    for _ in range(60):
        tensor = np.arange(4 * 6 * 8).reshape(4, 6, 8)
        tap, view = full(tensor.shape), tensor
        for _ in range(4):
            tap, view = random_step(rng, tap, view)
            assert tap.sizes == view.shape
            assert tap.gather(tensor).tolist() == view.ravel().tolist()
        assert tap.coalesce() == tap and hash(tap.coalesce()) == hash(tap)
        assert tap.coalesce().compare_access_orders(tap)


def test_tiles_and_their_inverse():
    tensor = np.arange(16 * 12).reshape(16, 12)
    tiles = full(tensor.shape).tile((4, 3))
    assert (tiles.sizes, tiles.strides) == ((4, 4, 4, 3), (48, 3, 12, 1))
    assert tiles[1, 2].T.gather(tensor).tolist() == tensor[4:8, 6:9].T.ravel().tolist()
    assert [row.offset for row in tiles] == [0, 48, 96, 144]
    for walk in (tiles, tiles.permute((1, 0, 3, 2)), full(tensor.shape).T):
        assert walk.inverse().gather(walk.gather(tensor)).tolist() == list(range(192))
        assert (walk.scatter(walk.gather(tensor)) == tensor).all()
    out = np.full((12, 16), -1).T
    assert tiles[0, 0].scatter(np.zeros(12, int), out=out) is out and (out == 0).sum() == 12


def test_padding_is_numpys():
    tensor = np.arange(1, 7).reshape(2, 3)
    padded = full((2, 3)).pad([(1, 0), (2, 1)])
    assert (padded.padded_sizes, padded.numel) == ((3, 6), 6)
    expected = np.pad(tensor, padded.padding, constant_values=9)
    assert padded.gather(tensor, pad_value=9).tolist() == expected.ravel().tolist()
    assert padded != full((2, 3)) and full((2, 3)).pad([(0, 0)] * 2).padding is None
    assert pickle.loads(pickle.dumps(padded)).gather(tensor).size == 18
    assert copy.deepcopy(padded) == padded


def test_given_numbers_serve_programs_of_either_revision():
    tap = TensorAccessPattern((24,), 0, [4, 6], [6, 1])
    assert tap.sizes == [4, 6] and tap.sizes == (4, 6) and tap.sizes[:1] == (4,)
    assert (1,) + tap.sizes == (1, 4, 6) and [1] + tap.sizes == [1, 4, 6]  # noqa: RUF005
    assert tap == full((24,)) and tap != TensorAccessPattern((24,), 0, [24], [1])
    assert tap.access_order().shape == (1, 24) and full((24,)).access_order().shape == (24,)


@pytest.mark.parametrize(
    ("error", "words", "action"),
    [
        (ValueError, "not divisible by 3", lambda tap: tap.tile((3, 2))),
        (ValueError, "divided by 0", lambda tap: tap.partition(0)),
        (ValueError, "not contiguous", lambda tap: tap[:, :3].merge(0)),
        (ValueError, "no elements", lambda tap: tap[2:2]),
        (ValueError, "positive", lambda tap: tap[::-1]),
        (ValueError, "permutation", lambda tap: tap.permute((0, 0))),
        (ValueError, "exactly once", lambda tap: tap[1:].inverse()),
        (ValueError, "pad it last", lambda tap: tap.pad([(1, 1)] * 2).T),
        (ValueError, "64 bits", lambda tap: full((1 << 40, 1 << 40))),
        (ValueError, "at most", lambda tap: tap.repeat(1 << 40).gather(np.zeros(24))),
        (ValueError, "cannot walk 5", lambda tap: tap.gather(np.zeros(5))),
        (IndexError, "outside", lambda tap: tap[4]),
        (IndexError, "too many", lambda tap: tap[0, 0, 0]),
        (TypeError, "not list", lambda tap: tap[[0, 1]]),
        (TypeError, "not bool", lambda tap: tap[True]),
    ],
)
def test_what_is_no_strided_walk_is_refused(error, words, action):
    with pytest.raises(error, match=words):
        action(full((4, 6)))


def test_the_sequence_can_index_a_pattern_and_each_call_checks_it():
    vector = np.ndarray[(64,), np.dtype[np.int32]]

    @iron.jit
    def transposed_tiles(x: In, y: Out, *, count: iron.DispatchTime[np.int32]):
        inward = ObjectFifo(np.ndarray[(16,), np.dtype[np.int32]])

        def sequence(x, y, count, inward, outward):
            for i in range_(count):
                group = TaskGroup()
                inward.fill(x, tap=full((8, 8)).tile((4, 4))[i // 2, i % 2].T, group=group)
                outward.drain(y, tap=full((64,)).partition(4)[i], wait=True, group=group)
                group.finish()

        ends = [inward.prod(), inward.cons().forward().cons()]
        runtime = Runtime(sequence, [vector, vector, count, *ends])
        return Program(iron.get_current_device(), runtime).resolve_program()

    x, y = iron.arange(64, dtype=np.int32), iron.zeros(64, dtype=np.int32)
    transposed_tiles(x, y, count=4)
    expected = np.arange(64).reshape(2, 4, 2, 4).transpose(0, 2, 3, 1)
    assert y.numpy().tolist() == expected.ravel().tolist()
    with pytest.raises((ValueError, RuntimeError), match="index exceeds the dimension"):
        transposed_tiles(x, y, count=5)
