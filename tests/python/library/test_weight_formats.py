"""The packed formats that kernels read, against bytes worked out by hand."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

from aie.utils import bfp, coded


def test_a_block_is_an_exponent_and_eight_mantissas():
    values = [4.0, -4.0, 1.0, 0.09375, -0.09375, 0.15625, 7.99, -1e-20]  # The unit is 1/16.
    assert bfp.encode(values).view(np.int8).tolist() == [-127, 64, -64, 16, 1, -2, 2, 127, -1]
    nearest = bfp.encode(values, rounding="conv_even")
    assert nearest.view(np.int8).tolist() == [-127, 64, -64, 16, 2, -2, 2, 127, -1]
    assert bfp.decode(nearest).tolist() == [4, -4, 1, 0.125, -0.125, 0.125, 127 / 16, -1 / 16]
    assert bfp.quantize(values, rounding="conv_even").tolist() == [
        4,
        -4,
        1,
        *[0.125, -0.125, 0.125],
        8,
        0,
    ]
    assert bfp.quantize([-7.99, 0.0625] * 4, rounding="conv_even").tolist() == [-8, 0.0625] * 4
    assert bfp.decode(bfp.encode(np.zeros((3, 0)))).shape == (3, 0)


def test_a_shuffled_tile_reads_as_pieces_of_eight_by_eight():
    blocks = np.random.default_rng(0).integers(0, 256, (32, 6, 9), np.uint8)
    shuffled = bfp.shuffle(blocks, 48, 32, 24, 16)
    pieces = blocks[16:, 3:].reshape(2, 8, 3, 9).transpose(0, 2, 1, 3)
    assert shuffled[16:, 27:].ravel().tolist() == pieces.ravel().tolist()
    assert bfp.shuffle(shuffled, 48, 32, 24, 16, unshuffle=True).tobytes() == blocks.tobytes()


def test_a_coded_row_has_low_bytes_codes_bases_and_exceptions():
    bits = np.full((1, 128), 0x4011, np.uint16)
    bits[0, [1, 2, 100]] = 0xC122, 0x3A33, 0x0544
    row = coded.encode_rows(bits.view(bfloat16))[0]
    assert row.size == coded.row_bytes(128) == 256
    assert row[[0, 1, 2, 100]].tolist() == [0x11, 0x22, 0x33, 0x44]
    assert row[128:130].tolist() == [0xF7, 0x71]
    assert row[192:200].tolist() == [0x39, 0xBA, 1, 0, 100, 0, 0x05, 0]


def test_coded_rows_lose_nothing():
    bits = np.random.default_rng(0).permutation(1 << 16).astype(np.uint16).reshape(4, 256, 64)
    rows = coded.encode_rows(bits.view(bfloat16), capacity=63)
    assert (coded.decode_rows(rows, 64).view(np.uint16) == bits).all()
    with pytest.raises(ValueError, match=r"row 0 holds \d+ exceptions"):
        coded.encode_rows(bits.view(bfloat16))


@pytest.mark.parametrize(
    ("words", "action"),
    [
        ("multiple of 8", lambda: bfp.encode(np.ones(12))),
        ("element 1 is nan", lambda: bfp.encode([0, np.nan] * 4)),
        ("'conv_even'", lambda: bfp.quantize(np.ones(8), rounding="ceil")),
        ("multiple of 9", lambda: bfp.decode(np.ones(10))),
        ("has 72 bytes, not 9", lambda: bfp.shuffle(np.ones(9), 8, 8, 8, 8)),
        ("multiple of 64", lambda: coded.row_bytes(100)),
        ("0 to 255", lambda: coded.row_bytes(64, 256)),
        ("rows of bfloat16", lambda: coded.encode_rows(np.ones((1, 64), np.float32))),
        ("at least 192 bytes", lambda: coded.decode_rows(np.zeros((1, 128), np.uint8), 64)),
        ("lie outside", lambda: coded.decode_rows(np.full((1, 192), 255, np.uint8), 64)),
    ],
)
def test_bad_input_is_named(words, action):
    with pytest.raises(ValueError, match=words):
        action()
