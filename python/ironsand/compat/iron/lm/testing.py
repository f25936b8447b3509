"""What the tests of a model need: its files, and a comparison of its logits."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, NoReturn

import numpy as np


def weights_dir(name: str) -> Path:
    """The folder of that name under `$IRON_EXAMPLE_WEIGHTS_DIR`, or else under `/srv`."""
    return Path(os.environ.get("IRON_EXAMPLE_WEIGHTS_DIR", "/srv"), name)


def require(*files: str | os.PathLike[str], staged: bool = True) -> None:
    """Skips the running test unless all of `files` exist.

    Where `$CI` is set, files that are `staged` are meant to be there, so the test fails instead.
    """
    import pytest

    if absent := ", ".join(os.fspath(file) for file in files if not os.path.exists(file)):
        end = pytest.fail if staged and os.environ.get("CI") else pytest.skip
        end(f"the test needs {absent}")


def assert_close(got: Any, want: Any, what: str = "the logits", *, share: float = 0.05) -> None:
    """No logit may differ by more than `share` of the largest magnitude in `want`.

    The top token must be the same too, unless the best two of `want` are closer than that.
    """
    expected = np.asarray(want, np.float32).ravel()
    actual = np.asarray(got, np.float32).reshape(expected.shape)
    limit = share * np.abs(expected).max()
    error = np.abs(actual - expected).max()
    if not error <= limit:
        raise AssertionError(f"{what} differ by {error:.4g}, and the limit is {limit:.4g}")
    has_clear_top = np.count_nonzero(expected >= expected.max() - limit) == 1
    if has_clear_top and actual.argmax() != expected.argmax():
        raise AssertionError(f"{what} have their top at {actual.argmax()}, not {expected.argmax()}")


def __getattr__(name: str) -> NoReturn:
    if name.startswith("check_") or name in ("Download", "load_from_flags", "prompt"):
        raise NotImplementedError(f"iron.lm.testing.{name} is not built")
    raise AttributeError(f"module 'iron.lm.testing' has no attribute {name!r}")
