"""Runs short chains of tests, each in a fork, where no other test has touched memory.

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
    """Files are not put back between two chains. With another thread alive, none runs."""

    def __init__(
        self, chains: list[list[str]], names: Callable[[Any], list[str]], idle: tuple[str, ...]
    ) -> None:
        self._chains, self._names, self._idle = chains, names, idle

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        named = {name: item for item in session.items for name in self._names(item)}
        with suppress(AttributeError):  # else each fork makes a folder, and looks through the rest
            session.config._tmp_path_factory.getbasetemp()
        for chain in self._chains if is_the_only_thread(self._idle) else ():
            flush()
            if child := fork():
                waitpid(child, 0)
            else:
                _run([named[name] for name in chain if name in named])
        return True


def _run(items: list[Any]) -> None:
    try:
        for item, following in zip(items, [*items[1:], None]):  # noqa: B905 (Python 3.8)
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
    finally:
        flush()
        _exit(0)
