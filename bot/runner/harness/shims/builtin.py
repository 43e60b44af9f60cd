"""The built-in shims for Python. The door appends the call to `install` that picks one.

It runs in the user's CPython, 3.8 or later, and imports nothing of Flakewarden.
"""

from __future__ import annotations

import datetime
import gc
import ipaddress
import itertools
import json
import os
import random
import signal
import socket
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

PAUSE = 0.75  # seconds: longer than most fixed sleeps, shorter than most time-outs
MOST_PAUSES = 20
LEAD = 600  # seconds before its instant at which a shifted clock starts
INSTANTS = {  # in local time
    "new-year": (2027, 12, 31, 23, 59, 59, 999_500),
    "leap-day": (2028, 2, 29, 23, 30, 0, 0),
    "month-end": (2027, 10, 31, 23, 30, 0, 0),  # a Sunday, before a month of 30 days
    "midweek": (2028, 6, 14, 12, 0, 0, 100_000),
}

_PROJECT = json.loads(Path(os.environ["FLAKEWARDEN_PLAN"]).read_bytes())["worktree"]
_STANDARD = (str(Path(os.__file__).parent), "<frozen")
_time, _sleep, _start = time.time, time.sleep, threading.Thread.start


def _callers() -> Iterator[str]:
    frame: Any = sys._getframe()
    while frame := frame.f_back:
        if frame.f_globals is not globals():
            yield frame.f_code.co_filename


def _project_is_calling() -> bool:
    return any(file.startswith(_PROJECT) and "site-packages" not in file for file in _callers())


def _project_is_asking() -> bool:
    """Not the standard library's own use of a clock, as in logging or in an event loop."""
    nearest = next(_callers(), "")
    is_standard = nearest.startswith(_STANDARD) and "site-packages" not in nearest
    return not is_standard and _project_is_calling()


class _Unbound:
    """Like the built-in that it replaces, it does not turn into a method inside a class."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)


def _replace_clock(name: str, read: Callable[[], float]) -> None:
    setattr(time, name, _Unbound(read))
    setattr(time, f"{name}_ns", _Unbound(lambda: int(read() * 1e9)))


def _replace_wall_clock(now: Callable[[], float]) -> None:
    import ctypes

    _replace_clock("time", now)

    def of_now(real: Callable[[float], Any]) -> _Unbound:
        return _Unbound(lambda at=None: real(now() if at is None else at))

    for name in ("localtime", "gmtime", "ctime"):
        setattr(time, name, of_now(getattr(time, name)))
    strftime, utc = time.strftime, datetime.timezone.utc  # noqa: UP017
    time.strftime = _Unbound(lambda form, at=None: strftime(form, at or time.localtime()))

    def now_in(kind: Any, tz: Any = None) -> Any:
        return kind.fromtimestamp(now(), tz)

    # In the types themselves: a subclass would break `type(x) is datetime`, and freezegun.
    methods: list[tuple[type, str, Any]] = [
        (datetime.date, "today", lambda kind: kind.fromtimestamp(now())),
        (datetime.datetime, "now", now_in),
        (datetime.datetime, "utcnow", lambda kind: now_in(kind, utc).replace(tzinfo=None)),
    ]
    for owner, name, method in methods:
        gc.get_referents(vars(owner))[0][name] = classmethod(method)
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(owner))


def _shift_clock(kind: str, number: int) -> None:
    """The project's reading with this number shows the instant itself, and time goes on from it."""
    instant = datetime.datetime(*INSTANTS[kind]).timestamp()  # noqa: DTZ001
    offset, readings = instant - _time() - (LEAD if number else 0), itertools.count(1)

    def now() -> float:
        nonlocal offset
        if _project_is_asking() and next(readings) == number:
            offset = instant + 0.001 - _time()
            return instant
        return _time() + offset

    _replace_wall_clock(now)


def _stall(number: int) -> None:
    """The process stands still after one reading of a clock, as it does on a busy machine."""
    readings = itertools.count(1)

    def stalling(real: Callable[[], float]) -> Callable[[], float]:
        def read() -> float:
            reading = real()
            if _project_is_asking() and next(readings) == number:
                _sleep(PAUSE)
            return reading

        return read

    _replace_wall_clock(stalling(_time))
    for name in ("monotonic", "perf_counter"):
        _replace_clock(name, stalling(getattr(time, name)))


def _in_the_test() -> bool:
    return threading.current_thread() is threading.main_thread() and _project_is_calling()


def _after(delay: float, work: Callable[[], Any]) -> Callable[[], None]:
    def run() -> None:
        _sleep(delay)
        work()

    return run


def _pause(and_wait: bool) -> None:
    """Work in the background is late. With `and_wait`, the test's timed waits make up for it."""
    import asyncio

    pauses, waits = itertools.count(), itertools.count()
    popen, loop_type = subprocess.Popen.__init__, asyncio.BaseEventLoop
    run_until_complete, call_at = loop_type.run_until_complete, loop_type.call_at
    awaited: weakref.WeakSet[Any] = weakref.WeakSet()

    def is_to_pause() -> bool:
        return _in_the_test() and next(pauses) < MOST_PAUSES

    def longer(seconds: Any) -> Any:
        is_longer = and_wait and seconds and _in_the_test() and next(waits) < MOST_PAUSES
        return seconds + 1.5 * PAUSE if is_longer else seconds

    def start(thread: Any) -> None:
        if is_to_pause():
            thread.run = _after(PAUSE, thread.run)
        _start(thread)

    def spawn(child: Any, *arguments: Any, **options: Any) -> None:
        popen(child, *arguments, **options)
        if is_to_pause():
            child.send_signal(signal.SIGSTOP)
            _start(
                threading.Thread(target=_after(PAUSE, lambda: child.send_signal(signal.SIGCONT)))
            )

    def run(loop: Any, future: Any) -> Any:
        awaited.add(future := asyncio.ensure_future(future, loop=loop))
        return run_until_complete(loop, future)

    def schedule(loop: Any, when: float, *arguments: Any, **options: Any) -> Any:
        task = asyncio.current_task(loop)
        late = task is not None and task not in awaited and is_to_pause()
        return call_at(loop, when + PAUSE if late else longer(when), *arguments, **options)

    def waiting(real: Any) -> Any:
        return lambda self, timeout=None: real(self, longer(timeout))

    for owner, name, replacement in (
        (threading.Thread, "start", start),
        (subprocess.Popen, "__init__", spawn),
        (loop_type, "run_until_complete", run),
        (loop_type, "call_at", schedule),
        (time, "sleep", _Unbound(lambda seconds: _sleep(longer(seconds)))),
        (threading.Thread, "join", waiting(threading.Thread.join)),
        (threading.Condition, "wait", waiting(threading.Condition.wait)),
    ):
        setattr(owner, name, replacement)


def _seed(number: int) -> None:
    """Whatever would have come from the system's entropy comes from one seeded stream."""
    stream, seed = random.Random(number), random.Random.seed

    def entropy(size: int) -> bytes:
        return stream.getrandbits(8 * size + 8).to_bytes(size + 1, "big")[:size]

    def reseed(generator: random.Random, a: Any = None, version: int = 2) -> None:
        seed(generator, stream.getrandbits(64) if a is None else a, version)

    os.urandom = vars(random)["_urandom"] = _Unbound(entropy)
    generators: Any = random.Random
    generators.seed = reseed
    random.seed = vars(random)["_inst"].seed
    random.seed()


def _address(host: Any) -> Any:
    name = host.decode() if isinstance(host, bytes) else host
    try:
        return ipaddress.ip_address("127.0.0.1" if name in (None, "", "localhost") else name)
    except ValueError:
        return None


def _block_network(isolated: bool) -> None:
    """Leaves only loopback. When isolated, only the ports that this run may have opened itself."""
    bound: weakref.WeakSet[socket.socket] = weakref.WeakSet()
    internet = (socket.AF_INET, socket.AF_INET6)

    def may_reach(host: Any, port: int) -> bool:
        address = _address(host)
        if address is None or not (address.is_loopback or address.is_unspecified):
            return False
        return not isolated or any(
            own.fileno() >= 0 and own.getsockname()[1] == port for own in bound
        )

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        nonlocal isolated
        if event in ("subprocess.Popen", "os.fork", "os.system") and _project_is_calling():
            isolated = False  # the child may listen on any port
        elif event == "socket.bind" and arguments[0].family in internet:
            bound.add(arguments[0])
        elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
            if _address(arguments[0]) is None:
                raise socket.gaierror(socket.EAI_AGAIN, "Flakewarden blocked the network")
        elif event == "socket.connect" and arguments[0].family in internet:
            host, port, *_ = arguments[1]
            if not may_reach(host, port):
                raise ConnectionRefusedError(f"Flakewarden blocked the network ({host})")

    sys.addaudithook(audit)


def install(kind: str, number: int) -> None:
    if kind in INSTANTS:
        _shift_clock(kind, number)
    elif kind == "stall":
        _stall(number)
    elif kind == "seed":
        _seed(number)
    elif kind in ("pause", "pause-and-wait"):
        _pause(and_wait=kind == "pause-and-wait")
    else:
        _block_network(isolated=kind == "isolated")
