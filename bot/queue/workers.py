"""The threads that work the queue, and the schedules that feed it."""

import asyncio
import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from contextvars import Context
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any, Self

import sqlalchemy as sa
from dbos import DBOS, DBOSPortableJSONSerializer
from dbos import error as errors
from prometheus_client import Gauge

from flakewarden.bot.queue.intake import Intake
from flakewarden.bot.queue.replicas import Replica, repeating
from flakewarden.bot.queue.running import EventFailed, Step, Worker, read, report
from flakewarden.bot.queue.stored import (
    APPLICATION,
    LONGEST_BACKOFF,
    QUEUE,
    TURN,
    VERSION,
    WORKFLOW,
    Queue,
)
from flakewarden.handlers.ports.events import Event

_WORKERS = 64
_AN_OWNER = 4  # of those at most
_POLL_SECONDS = 1.0  # a poll is dear, so the queue is woken whenever there is work
_FINISH_WITHIN = 5  # seconds, on shutdown; an event that needs more runs again

# Held while a chore runs, since a DBOS schedule cannot skip a turn while its last one goes on.
_BUSY = {name: threading.Lock() for name in ("sweep", "tick", "repair")}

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


class Engine:
    """Works the queue while it is entered.

    DBOS is a singleton, so a process has one of these at a time.
    """

    running: "Engine"

    def __init__(
        self,
        database: sa.Engine,
        *,
        handle: Step,
        due: Callable[[], Iterable[Event]],
        repair: Callable[[], object],
        timer: Timer | None,
        summon: Step = lambda last: (),
        put_off: Callable[[], Sequence[Event]] = tuple,
    ) -> None:
        self.queue = Queue(database)
        self.intake = Intake(self._store)
        self.repair = repair
        self._worker = Worker(self.queue, handle, summon, self.intake.make_way)
        self._due = due
        self._put_off = put_off
        self._database = database
        self._timer = timer
        self._replica = None
        if database.dialect.name == "postgresql":
            self._replica = Replica(database, self.queue, (timer or Timer()).takeover_after)
        else:
            sa.event.listen(database, "connect", _cache_little)
        self._finished = threading.Event()
        self._threads = ThreadPoolExecutor(_WORKERS, "event")
        self._shares = defaultdict[int, asyncio.Semaphore](lambda: asyncio.Semaphore(_AN_OWNER))
        self._unended: set[str] = set()  # events that are over, though DBOS does not say so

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
        self._worker.is_closing = True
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
        event = read(written)
        await self._in_share(event.installation, self._worker.run, key, event)

    async def take_turn(self, lane: str, installation: int) -> None:
        """Runs some of the deliveries that wait in the lane."""
        await self._in_share(installation, self._worker.run_turn, self._begin(), lane)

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

    def _store(self, keyed: Sequence[tuple[Event, str]]) -> None:
        if lanes := self.queue.add_delivered(keyed) - self._worker.taking:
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


def _cache_little(connection: Any, _record: object) -> None:
    """Keeps SQLite's page cache to 128 KiB.

    Each write by another connection drops it, and whichever thread comes next fills it again. So
    the heap of one thread after another would grow by all of it.
    """
    connection.execute("PRAGMA cache_size=-128")


def _is_news(record: logging.LogRecord) -> bool:
    logged = record.exc_info and isinstance(record.exc_info[1], EventFailed)
    return not logged and not record.getMessage().startswith("Asyncio task cancelled")


def _chore(name: str, do: Callable[[], object]) -> None:
    """Runs a chore unless it is running: each that joined a slow one would slow it further."""
    if not _BUSY[name].acquire(blocking=False):
        return
    try:
        # Outside DBOS's context, which would record each call on the queue as a step to replay.
        Context().run(do)
    except Exception as error:
        report(f"the {name}", error)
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
