"""Runs short chains of tests, each in a fork, where no other chain has touched memory.

It runs in the user's interpreter, which may be old, and imports nothing of Flakewarden.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from os import _exit, fork, waitpid  # tests may replace them
from typing import Any

import pytest
from flakewarden_forks import flush, is_the_only_thread  # type: ignore[import-not-found]


class Chains:
    """The tests of `first` run before any fork is made. Files are not put back between chains.

    With another thread alive, the chains run in this process, unless each was to be alone.
    """

    def __init__(
        self, orders: dict[str, Any], names: Callable[[Any], list[str]], idle: tuple[str, ...]
    ) -> None:
        self._orders, self._names, self._idle = orders, names, idle

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        named = {name: item for item in session.items for name in self._names(item)}
        first, *chains = (
            [named[name] for name in names if name in named]
            for names in (self._orders["first"], *self._orders["chains"])
        )
        with suppress(AttributeError):  # else each fork makes a folder, and looks through the rest
            session.config._tmp_path_factory.getbasetemp()
        # With the session as what comes next, its fixtures stay for all chains, and end with it.
        last = session if first else None
        _run(first, last)
        if not is_the_only_thread(self._idle):
            _run([item for chain in chains if first for item in chain], None)
            return True
        for chain in chains:
            flush()
            if child := fork():
                waitpid(child, 0)
                continue
            try:
                _run(chain, last)
            finally:
                flush()
                _exit(0)
        return True


def _run(items: list[Any], last: Any) -> None:
    for item, following in zip(items, [*items[1:], last]):  # noqa: B905 (Python 3.8)
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
