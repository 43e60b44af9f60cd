"""Runs the test again after each other test, which tries every pair in one pass of the suite.

It runs in the user's interpreter, which may be old, and imports nothing of Flakewarden.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from time import monotonic  # a test may replace it
from typing import Any

import pytest


class Between:
    """Ends the run once the test has had the outcome `until`, or after so many `seconds`.

    The other test that ran last is then the one to try by itself.
    """

    def __init__(
        self,
        orders: dict[str, Any],
        is_the_test: Callable[[Any], bool],
        collect_again: Callable[[Any, list[Any]], list[Any]],
    ) -> None:
        self._until, self._deadline = orders["until"], monotonic() + orders["seconds"]
        self._is_the_test, self._collect_again = is_the_test, collect_again
        self._outcome = "passed"

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool | None:
        cases = [item for item in session.items if self._is_the_test(item)]
        others = [item for item in session.items if not self._is_the_test(item)]
        if not (cases and others):
            return None
        picked = {item.nodeid for item in cases}
        for other, following in zip(others, [*others[1:], None]):  # noqa: B905 (Python 3.8)
            again = [one for one in self._collect_again(session, cases) if one.nodeid in picked]
            items = [other, *again]
            for item, next_item in zip(items, [*again, following]):  # noqa: B905
                item.config.hook.pytest_runtest_protocol(item=item, nextitem=next_item)
            if self._outcome == self._until or monotonic() > self._deadline:
                break
            self._outcome = "passed"
        return True

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: Any) -> Iterator[None]:
        made: Any = yield
        if self._is_the_test(item) and made.get_result().failed:
            self._outcome = "failed"
