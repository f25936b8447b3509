"""The pytest plugin. It loads nothing of the library until a test does, or asks for a fixture."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager

import pytest

import ironsand
from ironsand import _errors


class FindingWarning(UserWarning):
    """Something in a design that a device would run anyway, such as a race."""


def pytest_addoption(parser: pytest.Parser) -> None:
    """Adds the option `--ironsand-sanitize` to pytest's command line."""
    parser.getgroup("ironsand").addoption(
        "--ironsand-sanitize",
        action="store_true",
        help="sanitize every NPU design, and fail a test that draws a finding",
    )


def pytest_configure(config: pytest.Config) -> None:
    """Turns the sanitizer on for the whole session, if `--ironsand-sanitize` was given."""
    if config.getoption("ironsand_sanitize"):
        patch = pytest.MonkeyPatch()
        patch.setenv("IRONSAND_SANITIZE", "1")
        config.add_cleanup(patch.undo)


@contextmanager
def _findings_reported(item: pytest.Item) -> Iterator[None]:
    sanitizes = item.config.getoption("ironsand_sanitize")
    run = None
    try:
        with _errors.collected() as heard, ExitStack() as stack:
            # A design reports each finding once. Under a watch it does so again for every test.
            if sanitizes and "ironsand._core" in sys.modules:
                run = stack.enter_context(ironsand.watch(max_bytes=0))
            yield
    finally:
        heard += run.findings if run else []
        # An error has been raised in the test, which may have expected it.
        findings = {str(finding): finding for finding in heard if not finding.is_error}
        for text, finding in findings.items():
            warnings.warn_explicit(text, FindingWarning, finding.file, finding.line)
    if sanitizes and findings:
        pytest.fail("\n".join(findings), pytrace=False)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None]:
    """Reports the findings of a test's fixtures as warnings, or fails it when sanitizing."""
    with _findings_reported(item):
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    """Reports the findings of a test's body as warnings, or fails it when sanitizing."""
    with _findings_reported(item):
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item: pytest.Item) -> Generator[None]:
    """Reports the findings of a test's clean-up as warnings, or fails it when sanitizing."""
    with _findings_reported(item):
        return (yield)


@pytest.fixture
def npu() -> Iterator[ironsand.Run]:
    """An `ironsand.watch` over the whole test."""
    with ironsand.watch() as run:
        yield run


@pytest.fixture(params=["npu1", "npu2"])
def npu_device(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> Iterator[str]:
    """Runs the test once with each device attached, and gives its name."""
    from ironsand import _core

    monkeypatch.setenv("IRONSAND_DEVICE", request.param)
    selected = _core.selected_device()
    _core.select_device(None)
    yield request.param
    _core.select_device(selected)
