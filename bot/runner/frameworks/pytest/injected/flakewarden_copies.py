"""Keeps the copies of one run in step.

It runs in the user's interpreter, which may be old, and imports nothing of Flakewarden.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from time import monotonic, sleep  # a shim or a test may replace them
from typing import Any

import pytest

_MOST_SECONDS = 10


class InStep:
    """Waits until every copy has reached the test, or in a run of many tests, each one.

    Copies start up at different speeds, and would rarely be in a short test together.
    """

    def __init__(self, plan: dict[str, Any], is_meant: Callable[[Any], bool]) -> None:
        self._plan, self._is_meant = plan, is_meant
        self._output, self._reached, self._goes_on = Path(plan["output"]), 0, True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: Any) -> None:
        if not (self._goes_on and self._is_meant(item)):
            return
        with (self._output / f"arrived-{os.getpid()}").open("ab") as arrivals:
            self._reached += arrivals.write(b".")
        deadline = monotonic() + _MOST_SECONDS
        while not self._are_all_here() and monotonic() < deadline:
            sleep(0.0005)
        self._goes_on = not self._plan["test"] and self._are_all_here()

    def _are_all_here(self) -> bool:
        counts = (file.stat().st_size for file in self._output.glob("arrived-*"))
        return bool(sum(count >= self._reached for count in counts) >= self._plan["copies"])
