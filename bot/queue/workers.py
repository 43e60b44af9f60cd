"""The threads that work the queue, and the schedules that feed it."""

import asyncio
import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from contextvars import Context, ContextVar
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Self

import sqlalchemy as sa
from dbos import DBOS, DBOSPortableJSONSerializer
from dbos import error as errors
from prometheus_client import Counter, Gauge, Histogram

from flakewarden.bot.queue.deliveries import Delivered
from flakewarden.bot.queue.intake import Intake
from flakewarden.bot.queue.replicas import Replica, repeating
from flakewarden.bot.queue.stored import (
    APPLICATION,
    EVENTS,
    LONGEST_BACKOFF,
    QUEUE,
    SET_ASIDE,
    TURN,
    VERSION,
    WORKFLOW,
    Past,
    Queue,
)
from flakewarden.handlers.ports.events import MOST_STARTS, Event
from flakewarden.handlers.ports.github import Unavailable

log = logging.getLogger(__name__)

current_event: ContextVar[str | None] = ContextVar("current_event", default=None)

_WORKERS = 64
_AN_OWNER = 4  # of those at most
_FREE_STARTS = 2  # a restart interrupts events too
# A turn ends at either limit. So much runs again after a crash, and an upload waits no longer.
_A_TURN, _TURN_SECONDS = 500, 2
_POLL_SECONDS = 1.0  # a poll is dear, so the queue is woken whenever there is work
_FINISH_WITHIN = 5  # seconds, on shutdown; an event that needs more runs again
_ERROR_CHARS = 2_000
# Mended by waiting, so no defect to report.
_OUTAGES = (Unavailable, sa.exc.OperationalError, sa.exc.TimeoutError)

# Held while a chore runs, since a DBOS schedule cannot skip a turn while its last one goes on.
_BUSY = {name: threading.Lock() for name in ("sweep", "tick", "repair")}

_ENDED = Counter("flakewarden_jobs_ended", "Runs of a job.", ["kind", "outcome"])
_SECONDS = Histogram("flakewarden_job_seconds", "How long a job ran.")
_CHORES = Gauge("flakewarden_chore_done_timestamp_seconds", "When it last ended well.", ["chore"])


@dataclass(frozen=True, kw_only=True)
class Timer:
    """When the chores run, and how long the engine waits. A schedule fires on one replica only."""

    tick: str = "* * * * *"
    repair: str = "*/5 * * * *"
    longest_backoff: timedelta = LONGEST_BACKOFF  # of a failed event
    put_off_every: float = 5  # seconds between two looks for events whose wait is over
    notices_every: float = 10  # seconds between two rounds of the courier
    # Seconds. When the database restarts, live replicas need a moment to take their locks again.
    takeover_after: float = 10


class EventFailed(Exception):
    """What the queue keeps of an error. The error itself has been logged."""


class Engine:
    """Works the queue while it is entered.

    DBOS is a singleton, so a process has one of these at a time.
    """

    running: "Engine"

    def __init__(
        self,
        database: sa.Engine,
        *,
        handle: Callable[[Event], Iterable[Event]],
        due: Callable[[], Iterable[Event]],
        repair: Callable[[], object],
        timer: Timer | None,
        summon: Callable[[Event], Iterable[Event]] = lambda last: (),
        put_off: Callable[[], Sequence[Event]] = tuple,
    ) -> None:
        self.queue = Queue(database)
        self.intake = Intake(self._store)
        self.repair = repair
        self._handle = handle
        self._summon = summon
        self._due = due
        self._put_off = put_off
        self._database = database
        self._timer = timer
        self._replica = None
        if database.dialect.name == "postgresql":
            self._replica = Replica(database, self.queue, (timer or Timer()).takeover_after)
        self._finished = threading.Event()
        self._is_closing = False
        self._taking: set[str] = set()  # lanes whose turn is in hand here
        self._threads = ThreadPoolExecutor(_WORKERS, "event")
        self._shares = defaultdict[int, asyncio.Semaphore](lambda: asyncio.Semaphore(_AN_OWNER))
        self._unended: set[str] = set()  # events that are over, though DBOS does not say so
        self._alone = threading.Lock()

    def __enter__(self) -> Self:
        Engine.running = self
        with ExitStack() as stack:
            stack.callback(self._database.dispose)
            if self._replica:  # before its first event, and until after its last
                stack.enter_context(self._replica.present())
            stack.callback(self._threads.shutdown, wait=False, cancel_futures=True)
            stack.callback(DBOS.destroy, workflow_completion_timeout_sec=_FINISH_WITHIN)
            stack.callback(self.intake.close)
            self._launch()
            if self._replica:
                stack.enter_context(self._replica.watching())
            if self._timer:  # most lag is over in seconds, long before the next tick
                every = self._timer.put_off_every
                stack.enter_context(repeating(self._resume, "resuming what was put off", every))
            self._opened = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_closing = True
        self._opened.close()

    def enqueue(self, event: Event, key: str | None = None) -> None:
        """Stores the event before it returns. A key that was seen before adds nothing."""
        self.queue.add(event, key)
        DBOS.wake_queue(QUEUE)

    def tick(self) -> None:
        """Queues what is due because time has passed."""
        self.queue.add_timed([*self._put_off(), *self._due()])
        DBOS.wake_queue(QUEUE)

    def _resume(self) -> None:
        if events := self._put_off():
            self.queue.add_timed(events)
            DBOS.wake_queue(QUEUE)

    def sweep(self, *, patient: bool = True) -> None:
        """Starts failed events again: those that are due or, if not patient, all at once."""
        longest = (self._timer or Timer()).longest_backoff if patient else timedelta(0)
        for key in [*self._unended]:
            self._unended.discard(key)  # first, since it may end that way again at once
            try:
                self.queue.start_again(key)
            except sa.exc.SQLAlchemyError:
                self._unended.add(key)
                raise
        self.queue.sweep(datetime.now(UTC), longest)
        DBOS.wake_queue(QUEUE)

    def drain(self) -> None:
        """Blocks until no event waits or runs. DBOS can wait only for given ones, by polling."""
        self._finished.clear()
        while self.queue.census().in_flight:
            self._finished.wait(_POLL_SECONDS)
            self._finished.clear()

    def failures(self) -> dict[str, str]:
        """The error of each event that waits to be started again, by its key."""
        return {failed.key: failed.error for failed in self.queue.failed()}

    async def take(self, written: str) -> None:
        """Runs an event that is a workflow of its own."""
        key = self._begin()
        event = _read(written)
        await self._in_share(event.installation, self._work_singly, key, event)

    async def take_turn(self, lane: str, installation: int) -> None:
        """Runs some of the deliveries that wait in the lane."""
        await self._in_share(installation, self._work_turn, self._begin(), lane)

    def _begin(self) -> str:
        """Watches for the end of the calling workflow, and returns its id."""
        key, task = DBOS.workflow_id, asyncio.current_task()
        assert key
        assert task
        task.add_done_callback(partial(self._after_workflow, key))
        return key

    async def _in_share(self, owner: int, work: Callable[..., None], *arguments: object) -> None:
        """Does the work, which first waits, on no thread, for its owner's share of the threads.

        So an owner whose events sleep for GitHub's sake, or wait for its answer, delays no other.
        DBOS could limit owners only by their partition, and that is the lane.
        """
        async with self._shares[owner]:
            # An empty context hides the work from DBOS, which would take its calls for steps.
            await asyncio.wrap_future(self._threads.submit(Context().run, work, *arguments))

    def _work_turn(self, id: str, lane: str) -> None:
        try:
            self._taking.add(lane)
            try:
                self._work_deliveries(self.queue.deliveries.first(lane, _A_TURN), id)
            finally:
                self._taking.discard(lane)
            self.queue.add_turns([lane])
        except Exception as error:  # the deliveries still wait, and the sweep finds them
            _report("a turn of webhooks", error)
            raise EventFailed(type(error).__name__) from None

    def _work_deliveries(self, waiting: list[Delivered], turn: str) -> None:
        if self.queue.starts(turn)[0] > 1:  # any of them may have killed the process
            self.queue.end_turn(waiting, {one.key: Past(starts=1) for one in waiting})
            return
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
                self._work(event := _read(one.event))
                last = one.key, event
            if one is waiting[-1] or self._is_closing or time.monotonic() > end:
                break
            self.intake.make_way()
        if last:
            with trying(last[0]):
                self._follow_up(last[1])
        self.queue.end_turn(taken, failed)

    def _work(self, event: Event) -> None:
        with _failing_as(event.kind), _SECONDS.time():
            for following in self._handle(event):
                self.queue.add(following)
        _ENDED.labels(event.kind, "done").inc()

    def _follow_up(self, last: Event) -> None:
        with _failing_as(last.kind):
            for following in self._summon(last):
                self.queue.add(following)

    def _work_singly(self, key: str, event: Event) -> None:
        current_event.set(key)
        with _failing_as(event.kind), self._wary_of(key):
            self._work(event)
            self._follow_up(event)

    @contextmanager
    def _wary_of(self, key: str) -> Iterator[None]:
        """Runs often interrupted events one at a time, and sets aside one that goes on killing.

        DBOS's `max_recovery_attempts` would count a death against every event that was in hand.
        """
        taken, past = self.queue.starts(key)
        if past.error:  # it has had its try, and now waits as any failed event does
            self.queue.note(key, Past())
            raise EventFailed(past.error)
        if past.starts + taken <= _FREE_STARTS:
            yield
            return
        with self._alone:
            try:
                if _FREE_STARTS + past.deaths >= MOST_STARTS:
                    log.error("this job is %s; see `flakewarden jobs list`", SET_ASIDE)
                    raise EventFailed(SET_ASIDE)
                self.queue.note(key, replace(past, deaths=past.deaths + 1))
                yield
            finally:
                self.queue.note(key, Past())

    def _store(self, keyed: Sequence[tuple[Event, str]]) -> None:
        # A turn that is in hand looks for more when it ends.
        if lanes := self.queue.add_delivered(keyed) - self._taking:
            self.queue.add_turns(lanes)
            DBOS.wake_queue(QUEUE)

    def _launch(self) -> None:
        DBOS(
            config={
                "name": APPLICATION,
                "application_version": VERSION,
                # On SQLite one name for good, so that each start takes up what the last one left.
                "executor_id": self._replica.name if self._replica else "local",
                "system_database_url": self._database.url.render_as_string(hide_password=False),
                "system_database_engine": self._database,
                "serializer": DBOSPortableJSONSerializer(),
                "log_level": "WARNING",
            }
        )
        logging.getLogger("dbos").addFilter(_is_news)
        self.queue.deliveries.create()
        DBOS.launch()
        DBOS.register_queue(
            QUEUE,
            partition_concurrency=1,
            polling_interval_sec=_POLL_SECONDS,
        )
        self.queue.add_turns(self.queue.deliveries.lanes())
        if timer := self._timer:
            DBOS.apply_schedules(
                [
                    {"schedule_name": "tick", "workflow_fn": _tick, "schedule": timer.tick},
                    {"schedule_name": "repair", "workflow_fn": _repair, "schedule": timer.repair},
                ]
            )
            self.tick()

    def _after_workflow(self, key: str, task: asyncio.Task[object]) -> None:
        """Wakes the queue, since DBOS has stored this workflow's end and its lane is free."""
        if not task.cancelled() and not isinstance(task.exception(), EventFailed | None):
            self._unended.add(key)  # as on a full disk; it would hold its lane until a restart
        self._finished.set()
        with suppress(errors.DBOSException):  # it has shut down meanwhile
            DBOS.wake_queue(QUEUE)


def _is_news(record: logging.LogRecord) -> bool:
    logged = record.exc_info and isinstance(record.exc_info[1], EventFailed)
    return not logged and not record.getMessage().startswith("Asyncio task cancelled")


def _read(written: str) -> Event:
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
        _report(f"the {kind} job", error)
        raise EventFailed(f"{type(error).__name__}: {error}"[:_ERROR_CHARS]) from None


def _report(what: str, error: Exception) -> None:
    if isinstance(error, _OUTAGES):
        log.warning("%s failed, and will run again: %s", what, error)
    else:
        log.error("%s failed, and will run again", what, exc_info=error)


def _chore(name: str, do: Callable[[], object]) -> None:
    """Runs a chore unless it is running: each that joined a slow one would slow it further."""
    if not _BUSY[name].acquire(blocking=False):
        return
    try:
        # Outside DBOS's context, which would record each call on the queue as a step to replay.
        Context().run(do)
    except Exception as error:
        _report(f"the {name}", error)
    else:
        _CHORES.labels(name).set(time.time())
    finally:
        _BUSY[name].release()


# None of these has steps: each is idempotent, and runs again from its start.


@DBOS.workflow(name=WORKFLOW)
async def _event(event: str) -> None:
    await Engine.running.take(event)


@DBOS.workflow(name=TURN)
async def _turn(lane: str, installation: int) -> None:
    await Engine.running.take_turn(lane, installation)


@DBOS.workflow(name="tick")
def _tick(scheduled: datetime, context: object) -> None:
    _chore("sweep", Engine.running.sweep)
    _chore("tick", Engine.running.tick)


@DBOS.workflow(name="repair")
def _repair(scheduled: datetime, context: object) -> None:
    _chore("repair", Engine.running.repair)
