import os
from unittest import mock

import pytest


@pytest.fixture(autouse=True)
def own_environment():
    """A command that a test runs in this process sets variables, which the next must not see."""
    with mock.patch.dict(os.environ):
        yield


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_if_skipped((yield))


def fail_if_skipped(report):
    """CI installs all that the tests need, so a skip there means that something went unchecked."""
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"a test may not be skipped in CI: {report.longrepr[-1]}"
    return report
