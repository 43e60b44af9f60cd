"""Watches for what a function of Python or of a library sets for the whole process."""

from __future__ import annotations

import gc
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from . import opaque
from .places import NOISE, PROCESS, PROJECT, root
from .process import Decimals, Environment, Loggers, Signals, Threads
from .watches import Setting, Watch

# Bound now, since a test may replace them.
_getcwd, _chdir, _tzset = os.getcwd, os.chdir, time.tzset


def _setting(setter: str, read: Any, write: Any, what: str = "setting") -> Watch:
    place = root(f"{setter}()", "global", PROCESS, what=what, subject=setter)
    return Setting(place, read, write)


def _cwd() -> str | None:
    try:
        return _getcwd()
    except OSError:
        return None


def _umask() -> int:
    os.umask(mask := os.umask(0o077))
    return mask


def _loop(events: Any) -> Any:
    """The current loop, and whether it is closed. To ask asyncio for it would make one."""
    local = getattr(events._event_loop_policy, "_local", None)
    loop = getattr(local, "_loop", None)
    return loop, getattr(local, "_set_called", False), bool(loop and loop.is_closed())


def _set_loop(events: Any, state: Any) -> None:
    loop, was_set, was_closed = state
    local = events._event_loop_policy._local
    local._loop = events.new_event_loop() if loop and loop.is_closed() != was_closed else loop
    local._set_called = was_set


def _options(setter: str, read: Any, write: Any) -> Watch:
    return _setting(setter, lambda: tuple(read().items()), lambda state: write(**dict(state)))


def always() -> Iterator[Watch]:
    yield from (Environment(), Signals(), Threads())
    yield Setting(root("os.getcwd()", "folder", PROJECT, what="cwd"), _cwd, _chdir)
    yield _setting("time.tzset", lambda: (time.timezone, time.tzname), lambda _: _tzset())
    yield _setting("os.umask", _umask, os.umask)
    yield _setting("sys.setrecursionlimit", sys.getrecursionlimit, sys.setrecursionlimit)
    yield _setting("gc.disable", gc.isenabled, lambda on: gc.enable() if on else gc.disable())
    alarm = root("signal.alarm()", "timer", PROCESS, what="setting", subject="signal.alarm")
    yield Setting(alarm, lambda: any(signal.getitimer(signal.ITIMER_REAL)), signal.alarm)


def _generator(name: str, generator: Any, watch: Any) -> Watch:
    return watch(root(f"{name}.seed()", "global", NOISE, generator))  # type: ignore[no-any-return]


# The watches for a module's hidden state, to be made once it has been imported.
BY_MODULE: dict[str, Callable[[Any], list[Watch]]] = {
    "logging": lambda logging: [
        Loggers(logging),
        _setting(
            "logging.disable",
            lambda: logging.root.manager.disable,
            logging.disable,
            "logging.disable",
        ),
    ],
    "decimal": lambda decimal: [Decimals(decimal)],
    "random": lambda random: [_generator("random", random._inst, opaque.Generator)],
    "numpy.random": lambda random: [
        _generator("numpy.random", random.mtrand._rand, opaque.NumpyGenerator)
    ],
    "numpy": lambda numpy: [
        _options("numpy.seterr", numpy.geterr, numpy.seterr),
        _options("numpy.set_printoptions", numpy.get_printoptions, numpy.set_printoptions),
    ],
    "asyncio.events": lambda events: [
        _setting(
            "asyncio.set_event_loop", partial(_loop, events), partial(_set_loop, events), "loop"
        )
    ],
    "locale": lambda locale: [
        _setting(
            "locale.setlocale", both := partial(locale.setlocale, locale.LC_ALL), both, "locale"
        )
    ],
    "socket": lambda socket: [
        _setting("socket.setdefaulttimeout", socket.getdefaulttimeout, socket.setdefaulttimeout)
    ],
    "csv": lambda csv: [
        _setting("csv.field_size_limit", csv.field_size_limit, csv.field_size_limit)
    ],
}
