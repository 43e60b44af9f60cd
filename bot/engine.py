"""The durable queue and the timer. Nothing else imports DBOS."""

import threading
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from typing import Any, Self

import sqlalchemy as sa
from dbos import DBOS, DBOSPortableJSONSerializer, SetEnqueueOptions, SetWorkflowID
from pydantic import TypeAdapter

from handlers.events import Event, InstallationChanged

# DBOS runs only the jobs of its own version, and by default takes that from our source code.
# With it pinned, the names below and the order of a job's steps are a stored format.
_VERSION = "1"
_QUEUE = "events"
_EVENTS: TypeAdapter[Event] = TypeAdapter(Event)
_WORKERS = 4
_POLL_SECONDS = 1.0  # a poll is dear, so the queue is woken whenever there is work
_FINISHED_KEPT = timedelta(days=4)  # GitHub redelivers for three
_LONGEST_BACKOFF = timedelta(hours=1)
_SWEPT_AT_ONCE = 5_000


class Engine:
    """DBOS is a singleton, so a process has one of these at a time."""

    running: "Engine"

    def __init__(
        self,
        database: sa.Engine,
        *,
        handle: Callable[[Event], Iterable[Event]],
        due: Callable[[], Iterable[Event]],
        timer: bool = True,
    ) -> None:
        self.handle = handle
        self.due = due
        self._database = database
        self._timer = timer
        self._finished = threading.Event()
        self._thread = threading.local()
        sa.event.listen(database, "checkin", self._after_write)

    def __enter__(self) -> Self:
        Engine.running = self
        DBOS(
            config={
                "name": "flakewarden",
                "application_version": _VERSION,
                "system_database_url": self._database.url.render_as_string(hide_password=False),
                "system_database_engine": self._database,
                "serializer": DBOSPortableJSONSerializer(),
                "log_level": "WARNING",
            }
        )
        DBOS.launch()
        DBOS.register_queue(
            _QUEUE,
            partition_concurrency=1,
            worker_concurrency=_WORKERS,
            polling_interval_sec=_POLL_SECONDS,
        )
        if self._timer:
            DBOS.apply_schedules(
                [{"schedule_name": "timer", "workflow_fn": _tick, "schedule": "* * * * *"}]
            )
            self.tick()
        return self

    def __exit__(self, *_: object) -> None:
        DBOS.destroy(workflow_completion_timeout_sec=5)
        self._database.dispose()

    def enqueue(self, event: Event, key: str | None = None) -> None:
        """Returns once the event is stored. A key that was seen before adds nothing."""
        if key is None:
            _enqueue(event)
        else:
            with SetWorkflowID(key):
                _enqueue(event)
        DBOS.wake_queue(_QUEUE)

    def tick(self) -> None:
        """What the schedule does every minute."""
        for event in self.due():
            self.enqueue(event)

    def sweep(self, *, patient: bool = True) -> None:
        """Starts failed jobs again, ever more slowly, and forgets finished ones."""
        now = datetime.now(UTC)
        for job in _jobs(["ERROR", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"], name="event"):
            created, failed = _time(job.created_at), _time(job.updated_at)
            if not patient or now - failed >= min(failed - created, _LONGEST_BACKOFF):
                DBOS.rewind_workflow(
                    job.workflow_id, queue_name=_QUEUE, queue_partition_key=job.queue_partition_key
                )
        cutoff = (now - _FINISHED_KEPT).isoformat()
        old = [*_jobs(["SUCCESS"], completed_before=cutoff), *_jobs(["ERROR"], name="tick")]
        if old:
            DBOS.delete_workflows([job.workflow_id for job in old])
        DBOS.wake_queue(_QUEUE)

    def drain(self) -> None:
        """Blocks until no job is waiting or running."""
        self._finished.clear()
        while _jobs(["ENQUEUED", "PENDING"], limit=1):
            self._finished.wait(_POLL_SECONDS)
            self._finished.clear()

    def failures(self) -> dict[str, str]:
        """The error of each job that waits to be started again, by its key."""
        failed = DBOS.list_workflows(status="ERROR", name="event", load_input=False)
        return {job.workflow_id: str(job.error) for job in failed}

    def job_ended(self) -> None:
        self._thread.ended = True

    def _after_write(self, *_: object) -> None:
        """A repository's next job can start once DBOS, on this thread, has stored this one's end."""
        if getattr(self._thread, "ended", False):
            self._thread.ended = False
            DBOS.wake_queue(_QUEUE)
            self._finished.set()


def _enqueue(event: Event) -> None:
    """One repository's events are handled one at a time."""
    lane = "installations" if isinstance(event, InstallationChanged) else str(event.repository)
    with SetEnqueueOptions(queue_partition_key=lane):
        DBOS.enqueue_workflow(_QUEUE, _job, _EVENTS.dump_json(event).decode())


def _jobs(status: list[str], *, limit: int = _SWEPT_AT_ONCE, **filters: Any) -> list[Any]:
    return DBOS.list_workflows(
        status=status, limit=limit, load_input=False, load_output=False, **filters
    )


def _time(milliseconds: int) -> datetime:
    return datetime.fromtimestamp(milliseconds / 1000, UTC)


def _written(events: Iterable[Event]) -> list[str]:
    return [_EVENTS.dump_json(event).decode() for event in events]


@DBOS.workflow(name="event")
def _job(event: str) -> None:
    try:
        for following in _handle(event):
            _enqueue(_EVENTS.validate_json(following))
    finally:
        Engine.running.job_ended()


@DBOS.step(name="handle")
def _handle(event: str) -> list[str]:
    return _written(Engine.running.handle(_EVENTS.validate_json(event)))


@DBOS.workflow(name="tick")
def _tick(scheduled: datetime, context: object) -> None:
    for event in _due():
        _enqueue(_EVENTS.validate_json(event))


@DBOS.step(name="due")
def _due() -> list[str]:
    Engine.running.sweep()
    return _written(Engine.running.due())
