"""Lines that read a clock. Undone, a line reads one that the run's condition has left alone."""

from __future__ import annotations

import datetime
import time
from collections.abc import Callable

from .. import builtin
from .sites import Shim, here, is_undone
from .wrapping import only_label, wrap

_STEADY = ("monotonic", "perf_counter")
_READERS = ("time", "time_ns", "localtime", "gmtime", "ctime", "strftime")
_monotonic, _processor_time = time.monotonic, time.process_time


def _replace(change: Callable[[Callable[[], float]], float], steady: bool) -> None:
    """Has each reading that the project asks for go through `change`."""

    def changed(read: Callable[[], float]) -> Callable[[], float]:
        return lambda: change(read) if builtin._project_is_asking() else read()

    builtin._replace_wall_clock(changed(time.time))
    for name in _STEADY if steady else ():
        builtin._replace_clock(name, changed(getattr(time, name)))
        wrap(time, name, only_label)
        wrap(time, f"{name}_ns", only_label)
    for name in _READERS:
        wrap(time, name, only_label)
    wrap(datetime.date, "today", only_label)
    for name in ("today", "now", "utcnow"):
        wrap(datetime.datetime, name, only_label)


def watch_shift(shim: Shim) -> None:
    """An undone line reads the clock of the lead's control."""
    instants = (builtin.INSTANTS[kind] for kind in ("midweek", shim.kind))
    ordinary, odd = (datetime.datetime(*one).timestamp() for one in instants)  # noqa: DTZ001
    shim.install()
    _replace(lambda read: read() + (ordinary - odd if is_undone("clock") else 0), steady=False)


def watch_stall(shim: Shim) -> None:
    """An undone line reads a clock that stood still with the process."""
    lost = 0.0

    def change(read: Callable[[], float]) -> float:
        nonlocal lost
        site, before = here("clock"), _monotonic()
        reading = read()
        if not lost and (taken := _monotonic() - before) >= builtin.PAUSE:
            lost = taken
            if site:
                site.note(is_stalled=True)
            return reading
        return reading - lost if lost and site and site.note().is_undone else reading

    shim.install()
    _replace(change, steady=True)


def watch_load(shim: Shim) -> None:
    """An undone line reads a clock that runs only while the process does."""
    start = _monotonic() - _processor_time()

    def change(read: Callable[[], float]) -> float:
        is_own = is_undone("clock")
        return read() - (_monotonic() - _processor_time() - start if is_own else 0)

    _replace(change, steady=True)
