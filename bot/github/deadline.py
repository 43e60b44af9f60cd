"""How long the work on this thread may go on waiting for GitHub. A queued event has no deadline."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from flakewarden.handlers.ports.github import Unavailable

_current: ContextVar["Deadline | None"] = ContextVar("deadline", default=None)


class Deadline:
    """The moment at which waiting for GitHub ends, and how the calls before it went."""

    def __init__(self, seconds: float) -> None:
        self.at = time.monotonic() + seconds
        self.answers = 0  # that GitHub gave in time
        self.missed = False

    @contextmanager
    def applied(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


def time_left() -> float | None:
    deadline = _current.get()
    return max(deadline.at - time.monotonic(), 0) if deadline else None


def note_answer() -> None:
    if deadline := _current.get():
        deadline.answers += 1


def missed() -> Unavailable:
    """Notes that the deadline was missed, and returns the error to raise."""
    if deadline := _current.get():
        deadline.missed = True
    return Unavailable("GitHub did not answer in time")


def allow(seconds: float) -> float:
    """Returns the length of a pause, or raises if the pause would end too late."""
    if (left := time_left()) is not None and left <= seconds:
        raise missed()
    return seconds


@contextmanager
def holding(lock: threading.Lock) -> Iterator[None]:
    """Takes a lock within the deadline, since its holder may be waiting for GitHub."""
    left = time_left()
    if not lock.acquire(timeout=-1 if left is None else left):
        raise missed()
    try:
        yield
    finally:
        lock.release()
