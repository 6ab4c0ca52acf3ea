"""Fails the test in which an error was found. The report at the end of the run has the details."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest

from . import runtime


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport() -> Generator[None, Any, None]:
    report = (yield).get_result()
    if not (errors := runtime.take_errors()):
        return
    if report.failed:
        report.sections.append(("warpgrind", errors))
    else:
        report.outcome = "failed"
        report.longrepr = "warpgrind found " + errors.rstrip()
        vars(report).pop("wasxfail", None)
