"""Makes many runs of one pytest that has started, or has collected its tests, each in a fork.

It runs in the user's interpreter, which may be old, and imports nothing of Flakewarden.
"""

from __future__ import annotations

import os
import random
import stat
import sys
import threading
from contextlib import suppress
from os import _exit, fork, lseek, read, waitpid, write  # tests may replace them

import pytest


def serve(pipes: dict[str, str], idle: tuple[str, ...], *, keep_draws: bool) -> bool:
    """Returns True in a new fork for each order, or False at once where none can be made.

    The order to fork is an `f`. A dot says that it is ready, at first and after each fork's end.
    """
    if not is_the_only_thread(idle):
        return False
    orders, answers = os.open(pipes["orders"], os.O_RDONLY), os.open(pipes["answers"], os.O_WRONLY)
    flush()
    offsets, draws = _offsets(), random.getstate()
    while write(answers, b".") and read(orders, 1) == b"f":
        for descriptor, offset in offsets.items():
            lseek(descriptor, offset, os.SEEK_SET)
        if not (child := fork()):
            os.close(orders)
            os.close(answers)
            if keep_draws:  # Python seeds a fork anew, even over the project's own seed
                random.setstate(draws)
            return True
        waitpid(child, 0)
    _exit(0)


def is_the_only_thread(idle: tuple[str, ...]) -> bool:
    """A fork has only the thread that made it, so any other must be of an `idle` package."""
    return sum(_package_of(thread) not in idle for thread in threading.enumerate()) <= 1


def _package_of(thread: threading.Thread) -> str:
    return str(getattr(getattr(thread, "_target", None), "__module__", "")).partition(".")[0]


def _offsets() -> dict[int, int]:
    """How far each open file has been read. Forks share that."""
    found = {}
    for descriptor in map(int, os.listdir("/dev/fd")):  # noqa: PTH208
        with suppress(OSError):
            if stat.S_ISREG(os.fstat(descriptor).st_mode):
                found[descriptor] = lseek(descriptor, 0, os.SEEK_CUR)
    return found


def flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):  # a test may have closed or replaced it
            stream.flush()


class Ending:
    """A plugin for a fork that shares the project's modules with later ones."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_unconfigure(self) -> None:
        """Exit handlers would remove what the modules made for all forks, and take their time."""
        flush()
        _exit(0)
