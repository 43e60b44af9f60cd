"""Lines that start work in the background, and lines that wait for a time.

Undone, the work is not late, and the wait is long enough to cover late work.
"""

from __future__ import annotations

import asyncio
import subprocess
import threading
import time
import weakref
from typing import Any

from .. import builtin
from .sites import Shim, Site, here, is_undone
from .wrapping import wrap

_LOOP = asyncio.BaseEventLoop
_late: weakref.WeakSet[Any] = weakref.WeakSet()  # the tasks that are in the background


def watch_work(shim: Shim) -> None:
    start, spawn, call_at = threading.Thread.start, subprocess.Popen.__init__, _LOOP.call_at
    origins: weakref.WeakKeyDictionary[Any, Site] = weakref.WeakKeyDictionary()

    def starting(on_time: Any, what: str) -> Any:
        def begin(late: Any, /, *arguments: Any, **options: Any) -> Any:
            is_on_time = builtin._in_the_test() and is_undone("work", {"what": what}, True)
            return (on_time if is_on_time else late)(*arguments, **options)

        return begin

    def create_task(real: Any, /, *arguments: Any, **options: Any) -> Any:
        task = real(*arguments, **options)
        if site := here("work", whole_stack=True):
            origins[task] = site
        return task

    def schedule(late: Any, loop: Any, when: float, /, *arguments: Any, **options: Any) -> Any:
        task, timer = asyncio.current_task(loop), late(loop, when, *arguments, **options)
        if task is None or timer.when() == when:
            return timer
        _late.add(task)
        if task not in origins or not origins[task].note({"what": "task"}).is_undone:
            return timer
        timer.cancel()
        return call_at(loop, when, *arguments, **options)

    shim.install()
    wrap(threading.Thread, "start", starting(start, "thread"))
    wrap(subprocess.Popen, "__init__", starting(spawn, "process"), "subprocess.Popen()")
    wrap(_LOOP, "create_task", create_task, "loop.create_task()")
    wrap(_LOOP, "call_at", schedule)


def _longer(seconds: Any) -> Any:
    is_longer = seconds and builtin._in_the_test() and is_undone("sleep", whole_stack=True)
    return seconds + 1.5 * builtin.PAUSE if is_longer else seconds


def watch_sleeps(shim: Shim) -> None:
    def wait(real: Any, waiter: Any, timeout: Any = None) -> Any:
        return real(waiter, _longer(timeout))

    def schedule(real: Any, loop: Any, when: float, /, *arguments: Any, **options: Any) -> Any:
        timer = real(loop, when, *arguments, **options)
        if asyncio.current_task(loop) in _late or (later := _longer(when)) == when:
            return timer
        timer.cancel()
        return real(loop, later, *arguments, **options)

    wrap(time, "sleep", lambda real, seconds: real(_longer(seconds)))
    wrap(threading.Thread, "join", wait)
    wrap(threading.Condition, "wait", wait)
    wrap(subprocess.Popen, "wait", wait)
    wrap(_LOOP, "call_at", schedule)
