"""Runs events on the calling thread: one that is a workflow, or a turn of deliveries."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace

import sqlalchemy as sa
from prometheus_client import Counter, Histogram

from flakewarden.bot.queue.deliveries import Delivered
from flakewarden.bot.queue.stored import EVENTS, SET_ASIDE, Past, Queue
from flakewarden.handlers.ports.events import MOST_STARTS, Event
from flakewarden.handlers.ports.github import Unavailable

log = logging.getLogger(__name__)

current_event: ContextVar[str | None] = ContextVar("current_event", default=None)

Step = Callable[[Event], Iterable[Event]]  # it gives the events that follow from one

_FREE_STARTS = 2  # a restart interrupts events too
# A turn ends at either limit. So much runs again after a crash, and an upload waits no longer.
_A_TURN, _TURN_SECONDS = 500, 2
_ERROR_CHARS = 2_000
# Mended by waiting, so no defect to report.
_OUTAGES = (Unavailable, sa.exc.OperationalError, sa.exc.TimeoutError)

_ENDED = Counter("flakewarden_jobs_ended", "Runs of a job.", ["kind", "outcome"])
_SECONDS = Histogram("flakewarden_job_seconds", "How long a job ran.")


class EventFailed(Exception):
    """What the queue keeps of an error. The error itself has been logged."""


class Worker:
    """Gives each event to `handle`, and the last of those that run together to `summon`.

    Any number of threads may call it, each for another lane.
    """

    def __init__(
        self, queue: Queue, handle: Step, summon: Step, make_way: Callable[[], None]
    ) -> None:
        self.taking: set[str] = set()  # lanes whose turn is in hand, and will look for more
        self.is_closing = False
        self._queue = queue
        self._handle = handle
        self._summon = summon
        self._make_way = make_way
        self._alone = threading.Lock()

    def run(self, key: str, event: Event) -> None:
        current_event.set(key)
        with _failing_as(event.kind), self._wary_of(key):
            self._work(event)
            self._follow(self._summon, event)

    def run_turn(self, id: str, lane: str) -> None:
        """Runs some of the deliveries that wait in the lane, and queues a turn for the others."""
        try:
            self.taking.add(lane)
            try:
                waiting = self._queue.deliveries.first(lane, _A_TURN)
                if self._queue.starts(id)[0] > 1:  # any of them may have killed the process
                    self._queue.end_turn(waiting, {one.key: Past(starts=1) for one in waiting})
                else:
                    self._queue.end_turn(*self._run_some(waiting))
            finally:
                self.taking.discard(lane)
            self._queue.add_turns([lane])
        except Exception as error:  # the deliveries still wait, and the sweep finds them
            report("a turn of webhooks", error)
            raise EventFailed(type(error).__name__) from None

    def _run_some(self, waiting: list[Delivered]) -> tuple[list[Delivered], dict[str, Past]]:
        """Returns those that it has run, and the errors among them."""
        taken, failed, last, end = [], {}, None, time.monotonic() + _TURN_SECONDS

        @contextmanager
        def trying(key: str) -> Iterator[None]:
            current_event.set(key)
            try:
                yield
            except EventFailed as error:
                failed[key] = Past(error=str(error))

        for one in waiting:
            taken.append(one)
            with trying(one.key):
                self._work(event := read(one.event))
                last = one.key, event
            if one is waiting[-1] or self.is_closing or time.monotonic() > end:
                break
            self._make_way()
        if last:
            with trying(last[0]):
                self._follow(self._summon, last[1])
        return taken, failed

    def _work(self, event: Event) -> None:
        with _SECONDS.time():
            self._follow(self._handle, event)
        _ENDED.labels(event.kind, "done").inc()

    def _follow(self, step: Step, event: Event) -> None:
        with _failing_as(event.kind):
            for following in step(event):
                self._queue.add(following)

    @contextmanager
    def _wary_of(self, key: str) -> Iterator[None]:
        """Runs often interrupted events one at a time, and sets aside one that goes on killing.

        DBOS's `max_recovery_attempts` would count a death against every event that was in hand.
        """
        taken, past = self._queue.starts(key)
        if past.error:  # it has had its try, and now waits as any failed event does
            self._queue.note(key, Past())
            raise EventFailed(past.error)
        if past.starts + taken <= _FREE_STARTS:
            yield
            return
        with self._alone:
            try:
                if _FREE_STARTS + past.deaths >= MOST_STARTS:
                    log.error("this job is %s; see `flakewarden jobs list`", SET_ASIDE)
                    raise EventFailed(SET_ASIDE)
                self._queue.note(key, replace(past, deaths=past.deaths + 1))
                yield
            finally:
                self._queue.note(key, Past())


def read(written: str) -> Event:
    with _failing_as("unreadable"):
        return EVENTS.validate_json(written)


@contextmanager
def _failing_as(kind: str) -> Iterator[None]:
    """Counts and reports an error, and raises what the queue keeps of it."""
    try:
        yield
    except EventFailed:
        raise
    except Exception as error:
        _ENDED.labels(kind, "failed").inc()
        report(f"the {kind} job", error)
        raise EventFailed(f"{type(error).__name__}: {error}"[:_ERROR_CHARS]) from None


def report(what: str, error: Exception) -> None:
    if isinstance(error, _OUTAGES):
        log.warning("%s failed, and will run again: %s", what, error)
    else:
        log.error("%s failed, and will run again", what, exc_info=error)
