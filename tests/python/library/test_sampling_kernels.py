"""`sample_select` on two cores and `sample_combine` on a third, against exact arithmetic."""

from fractions import Fraction

import numpy as np
import pytest
from ml_dtypes import bfloat16

import aie.iron as iron
from aie.iron import Buffer, In, ObjectFifo, Out, Program, Runtime, Worker
from aie.iron.controlflow import range_
from aie.iron.kernels import sample

SLICE, K_MAX, HALF = 90, 8, 2**52


def flat(count, dtype=np.int32):
    return np.ndarray[(count,), np.dtype[dtype]]


def draw_on_device(rows, chunk):
    """Each row is the logits, the temperature, top-k and n53."""
    select = sample.sample_select(slice_size=SLICE, chunk=chunk, k_max=K_MAX)
    combine = sample.sample_combine(columns=2, slice_size=SLICE, k_max=K_MAX)
    words, passes = sample.summary_words(SLICE, K_MAX), sample.select_streams(SLICE, chunk)
    halves = np.array([row[0] for row in rows], bfloat16).reshape(-1, 2, SLICE).repeat(passes, 0)
    draws = np.concatenate([sample.draw_row(*row[1:]) for row in rows])

    def selector(logits, draw, summary, state):
        row, out = draw.acquire(1), summary.acquire(1)
        for _ in range_(passes * SLICE // chunk):
            select(logits.acquire(1), row, state, out)
            logits.release(1)
        draw.release(1)
        summary.release(1)

    def combiner(record, *ends):
        combine(*(end.acquire(1) for end in ends), record)
        for end in ends:
            end.release(1)

    @iron.jit
    def design(left: In, right: In, draw_rows: In, tokens: Out):
        logits = [ObjectFifo(flat(chunk, bfloat16)) for _ in range(2)]
        draw, joined, token = (ObjectFifo(flat(count)) for count in (4, 2 * words, 1))
        parts = joined.prod().join([0, words], obj_types=[flat(words)] * 2)
        zeros = np.zeros(sample.SELECT_STATE_WORDS, np.int32)
        workers = [
            Worker(selector, [each.cons(), draw.cons(), part.prod(), Buffer(initial_value=zeros)])
            for each, part in zip(logits, parts, strict=True)
        ]
        workers.append(
            Worker(combiner, [Buffer(flat(1)), joined.cons(), draw.cons(), token.prod()])
        )

        def sequence(*tensors):
            for fifo, source in zip([*logits, draw], tensors, strict=False):
                fifo.prod().fill(source)
            token.cons().drain(tensors[-1], wait=True)

        types = [flat(halves.size // 2, bfloat16)] * 2 + [flat(draws.size), flat(len(rows))]
        return Program(
            iron.get_current_device(), Runtime(sequence, types), workers
        ).resolve_program()

    inputs = [halves[:, 0].ravel(), halves[:, 1].ravel(), draws]
    tokens = iron.zeros(len(rows), dtype=np.int32)
    design(*(iron.tensor(x, dtype=x.dtype) for x in inputs), tokens)
    return tokens.numpy().tolist()


def masked_but(values):
    logits = np.full(2 * SLICE, -np.inf)
    logits[list(values)] = list(values.values())
    return logits


@pytest.mark.parametrize("chunk", [SLICE, 30])
def test_known_draws(chunk):
    tiny_between = masked_but({0: 0, 40: -40, 89: -100, 90: 0, 179: -40})
    rows_and_tokens = [
        ((masked_but({100: 2, 7: 2, 3: 1}), 0.0, 4, HALF), 7),
        ((masked_but({5: -0.0, 120: 0.0}), -0.0, 1, 0), 5),
        ((np.ones(2 * SLICE), 1.0, 1, HALF), SLICE),
        ((np.ones(2 * SLICE), 1.0, 1, 2**53 - 1), 2 * SLICE - 1),
        ((-np.arange(2 * SLICE) / 64, 1.0, 2**31 - 1, 2**53 - 1), K_MAX - 1),
        # Only a sum that is never rounded passes one half at the least of the weights.
        ((tiny_between, 1.0, 5, HALF), 89),
    ]
    rows, tokens = zip(*rows_and_tokens, strict=True)
    assert draw_on_device(rows, chunk) == list(tokens)
    assert [sample.sample_ref(*row, k_max=K_MAX) for row in rows] == list(tokens)


@pytest.mark.parametrize("chunk", [SLICE, 30])
def test_random_draws_on_both_sides_of_a_boundary(chunk):
    rng, rows = np.random.default_rng(chunk), []
    for _ in range(20):
        # Whole numbers, so that many tie with the k-th greatest.
        logits, temperature = rng.normal(0, 3, 2 * SLICE).round(), rng.uniform(0.3, 2)
        top_k = int(rng.integers(2, K_MAX + 1))
        weights = [Fraction(each) for each in sample.sample_weights(logits, temperature, top_k)[1]]
        boundary = int(weights[0] / sum(weights) * 2**53)
        for n53 in (max(boundary - 1, 0), boundary + 1, int(rng.integers(2**53))):
            rows.append((logits, temperature, top_k, n53))
    assert draw_on_device(rows, chunk) == [sample.sample_ref(*row) for row in rows]


def test_keys_and_temperatures_keep_the_order_of_logits():
    keys = sample.order_keys([-np.inf, -2, -1e-30, -0.0, 0.0, 1e-30, 3]).astype(int)
    assert np.sign(np.diff(keys)).tolist() == [1, 1, 1, 0, 1, 1]
    sample.check_order_preserving(0.7)
    with pytest.raises(ValueError, match="two bf16 logits"):
        sample.check_order_preserving(1e30)
