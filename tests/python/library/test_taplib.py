import itertools

import numpy as np
import pytest

from aie.helpers.taplib import TensorAccessPattern, TensorAccessSequence, TensorTiler2D


def test_a_pattern_cleans_and_reports_its_fields():
    tap = TensorAccessPattern([12], np.int32(2), (1, 2, 3), (7, 4, 1))
    assert (tap.tensor_dims, tap.offset, tap.sizes, tap.strides) == (
        [1, 12],
        2,
        [1, 2, 3],
        [0, 4, 1],
    )
    assert tap.transformation_dims == [(1, 0), (2, 4), (3, 1)]
    assert list(tap.access_generator()) == [2, 3, 4, 6, 7, 8]
    tap.sizes.append(9)
    assert tap == TensorAccessPattern((1, 12), 2, [1, 2, 3], [0, 4, 1])


def test_visits_wrap_and_keep_the_last_rank():
    order, count = TensorAccessPattern((2, 3), 4, [2, 3], [1, 1]).accesses()
    assert order.dtype == np.int32
    assert order.tolist() == [[4, 5, -1], [-1, 0, 3]]
    assert count.tolist() == [[2, 1, 0], [0, 1, 2]]


def test_orders_compare_whatever_the_spelling():
    run = TensorAccessPattern((2, 4), 0, [8], [1])
    assert run.compare_access_orders(TensorAccessPattern((2, 4), 0, [2, 4], [4, 1]))
    assert not run.compare_access_orders(TensorAccessPattern((2, 4), 0, [4, 2], [1, 4]))
    assert not run.compare_access_orders(TensorAccessPattern((2, 4), 0, [7], [1]))


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (((4, 0), 0, [1], [1]), "dimensions"),
        (((4, 4), 16, [1], [1]), "offset 16"),
        (((4, 4), 0, [0], [1]), "sizes must be"),
        (((4, 4), 0, [2], [-1]), "strides must be"),
        (((4, 4), 0, [2, 2], [1]), "one stride for each size"),
    ],
)
def test_bad_patterns_are_refused_at_the_callers_line(arguments, problem):
    with pytest.raises(ValueError, match=rf"test_taplib.py:\d+.*{problem}"):
        TensorAccessPattern(*arguments)


def test_a_sequence_steps_and_is_a_list():
    rows = TensorAccessSequence((3, 2), 3, None, [2], [1], offset_fn=lambda step, _: 4 - 2 * step)
    assert rows.access_order().tolist() == [[4, 5], [2, 3], [0, 1]]
    del rows[0]
    rows.append(rows[0])
    assert rows.access_count().tolist() == [[1, 1], [2, 2], [0, 0]]
    assert rows == TensorAccessSequence.from_taps(list(rows))
    with pytest.raises(ValueError, match="cannot join"):
        rows.append(TensorAccessPattern((2, 3), 0, [1], [1]))
    with pytest.raises(ValueError, match="needs strides"):
        TensorAccessSequence((3, 2), 1, 0, [2])


@pytest.mark.parametrize("flags", list(itertools.product([False, True], repeat=4)))
def test_step_tiler_agrees_with_reshaping(flags):
    within, between, groups, prune = flags
    # Along each axis: block, member of the group, group within the block, element.
    index = np.arange(24 * 12).reshape(2, 2, 3, 2, 2, 2, 1, 3)
    pairs = [((0, 2), (4, 6), groups), ((1,), (5,), between), ((3,), (7,), within)]
    axes = [
        axis for down, across, flip in pairs for axis in (across + down if flip else down + across)
    ]
    taps = TensorTiler2D.step_tiler(
        (24, 12), (2, 3), (2, 2), (3, 1), within, between, groups, prune_step=prune
    )
    assert [list(tap.access_generator()) for tap in taps] == index.transpose(axes).reshape(
        12, -1
    ).tolist()


def test_partial_groups_and_repeats():
    taps = TensorTiler2D.group_tiler((2, 10), (2, 2), (1, 3), pattern_repeat=4, allow_partial=True)
    assert [(tap.offset, tap.sizes) for tap in taps] == [(0, [4, 3, 2, 2]), (6, [4, 2, 2, 2])]
    assert (taps.access_count() == 4).all()
    with pytest.raises(ValueError, match="allow_partial"):
        TensorTiler2D.group_tiler((2, 10), (2, 2), (1, 3))
    with pytest.raises(ValueError, match="out of dimensions"):
        TensorTiler2D.group_tiler((4, 4), (2, 2), (2, 2), pattern_repeat=2)
    with pytest.raises(ValueError, match="not divisible"):
        TensorTiler2D.simple_tiler((4, 4), (3, 2))
    with pytest.raises(ValueError, match="more than 16777216 patterns"):
        TensorTiler2D.simple_tiler((1 << 20, 1 << 20), (1, 1))


def test_plots_need_no_display(tmp_path):
    pytest.importorskip("matplotlib")
    taps = TensorTiler2D.simple_tiler((4, 4), (2, 4))
    taps[0].visualize()
    taps[0].visualize(title="$\\oops$", file_path=tmp_path / "tap.png", plot_access_count=True)
    assert (tmp_path / "tap.png").read_bytes().startswith(b"\x89PNG")
    assert taps.animate().to_jshtml().count("data:image/png") == 3
    with pytest.raises(NotImplementedError, match="3-D"):
        TensorAccessPattern((2, 2, 2), 0, [8], [1]).visualize()
