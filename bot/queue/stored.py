"""The queue as it is stored. Any process may add to it and read it; only an Engine works it."""

import secrets
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from hashlib import sha256
from typing import Any

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions, WorkflowStatus
from dbos import error as errors
from pydantic import TypeAdapter

from flakewarden.bot.ledger.database import batches, erase_remnants
from flakewarden.bot.queue import tables
from flakewarden.checks.redaction.documents import Strike, struck_json
from flakewarden.handlers.ports.events import Commented, Event, InstallationChanged

# DBOS runs only the workflows of its own version, and by default takes that from our source code.
# With it pinned, these names are a stored format.
APPLICATION, VERSION, QUEUE, WORKFLOW = "flakewarden", "1", "events", "event"
EVENTS: TypeAdapter[Event] = TypeAdapter(Event)
LONGEST_BACKOFF = timedelta(minutes=15)
FINISHED_KEPT = timedelta(days=8)  # GitHub redelivers for three, and Enterprise Server for seven
SET_ASIDE = "set aside, since the process died each time that it ran"

# The priority of what the App asks of itself. It yields to deliveries and uploads, which have
# keys, so that one check answers a whole burst.
_UNKEYED = 1
_SWEPT_AT_ONCE = 5_000
_FAILED = ["ERROR", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]


@dataclass(frozen=True, kw_only=True)
class FailedEvent:
    key: str
    is_keyed: bool  # by its sender; otherwise the queue made the key up
    event: str  # as JSON
    error: str
    created_at: datetime
    failed_at: datetime

    @property
    def is_set_aside(self) -> bool:
        return self.error == SET_ASIDE

    def retry_at(self, longest: timedelta = LONGEST_BACKOFF) -> datetime | None:
        """When it is due again, or None if only the operator starts it.

        Each wait is as long as the event has been failing.
        """
        if self.is_set_aside:
            return None
        return self.failed_at + min(self.failed_at - self.created_at, longest)


@dataclass(frozen=True, kw_only=True)
class Census:
    """How many events are unfinished, over all replicas."""

    waiting: int
    running: int
    failed: int
    oldest_seconds: int  # since the oldest of all these was stored

    @property
    def in_flight(self) -> int:
        return self.waiting + self.running


def create_queue(database: sa.Engine) -> None:
    """Makes the queue's tables, in a store that no Engine has started on."""
    DBOS.migrate(database.url.render_as_string(hide_password=False))


class Queue:
    """The stored events, each a DBOS workflow whose id is the event's key.

    Its calls raise when the database is away, where those of DBOS itself wait without end.
    """

    def __init__(self, database: sa.Engine) -> None:
        self._database = database
        self._client = DBOSClient(
            system_database_engine=database,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
            retry_connection_errors=False,
            lazy=True,
        )

    def exists(self) -> bool:
        return bool(sa.inspect(self._database).get_table_names(tables.schema_of(self._database)))

    def add(self, event: Event, key: str | None = None) -> None:
        """Stores the event before it returns. A key that was seen before adds nothing."""
        self.add_together([(event, key)])

    def add_together(self, keyed: Iterable[tuple[Event, str | None]]) -> None:
        """Stores the events in one transaction, and so with one wait for the disk."""
        entries = [(_options(event, key), _written(event)) for event, key in keyed]
        # Two replicas then lock the same keys in the same order.
        entries.sort(key=lambda entry: entry[0]["workflow_id"])
        with self._database.begin() as connection:
            for options, written in entries:
                self._client.enqueue_in_transaction(connection, options, written)

    def add_timed(self, events: Iterable[Event]) -> None:
        """Stores the timer's events, but none that is still in flight from the last time."""
        deadly = {failed.event for failed in self.failed() if failed.is_set_aside}
        for event in events:
            if (written := _written(event)) not in deadly:
                options = _options(event, None)
                options["deduplication_id"] = f"timer {sha256(written.encode()).hexdigest()}"
                options["duplication_policy"] = "return-existing"
                self._client.enqueue(options, written)

    def known(self, keys: list[str]) -> set[str]:
        """Those of the keys that are stored, finished or not."""
        return {one.workflow_id for some in batches(keys) for one in self._list(workflow_ids=some)}

    def starts(self, key: str) -> tuple[int, int]:
        """How often a replica has taken up the event, and how many deaths count against it."""
        [found] = self._list(workflow_ids=[key])
        return found.recovery_attempts or 0, (found.attributes or {}).get("deaths", 0)

    def count_deaths(self, key: str, deaths: int) -> None:
        self._client.update_workflow_attributes(key, {"deaths": deaths})

    def any_stored(self) -> bool:
        return self.exists() and bool(self._list(name=WORKFLOW, limit=1))

    def census(self) -> Census:
        found, now = tables.count_unfinished(self._database, QUEUE, WORKFLOW), time.time()
        counts = {status: count for status, (count, _) in found.items()}
        return Census(
            waiting=counts.get("ENQUEUED", 0),
            running=counts.get("PENDING", 0),
            failed=sum(counts.get(status, 0) for status in _FAILED),
            oldest_seconds=max([0, *(int(now - stored / 1000) for _, stored in found.values())]),
        )

    def holders(self) -> set[str]:
        """The replicas that have begun an event or a chore, and not ended it."""
        return {one.executor_id for one in self._list(status="PENDING") if one.executor_id}

    def unfinished(self) -> list[str]:
        """The events that wait, run or have failed, as JSON."""
        states = ["ENQUEUED", "PENDING", *_FAILED]
        found = self._client.list_workflows(status=states, name=WORKFLOW, load_output=False)
        return [_event_of(one) for one in found]

    def failed(self) -> list[FailedEvent]:
        """The failed events, oldest first."""
        if not self.census().failed:  # on SQLite, the list reads every finished event
            return []
        return [
            FailedEvent(
                key=one.workflow_id,
                is_keyed=one.priority != _UNKEYED,
                event=_event_of(one),
                error=str(one.error or SET_ASIDE),
                created_at=_time(one.created_at),
                failed_at=_time(one.updated_at),
            )
            for one in self._client.list_workflows(status=_FAILED, name=WORKFLOW)
        ]

    def retry(self, failed: FailedEvent) -> None:
        with suppress(errors.DBOSException):  # someone else has just retried or dropped it
            self._client.rewind_workflow(failed.key)

    def start_again(self, key: str) -> None:
        """Puts back an event whose end could not be stored."""
        self._client.resume_workflow(key)

    def drop(self, failed: FailedEvent) -> None:
        self._client.delete_workflow(failed.key)

    def strike(self, strike: Strike, *, dry: bool) -> int:
        """Strikes a value from stored comments and errors, and returns how many held it."""

        def in_event(text: str) -> str:
            if not isinstance(event := EVENTS.validate_json(text), Commented):
                return text
            earlier = event.edited_from and strike(event.edited_from)
            after = replace(event, body=strike(event.body), edited_from=earlier)
            return text if after == event else _written(after)

        rewrite = partial(tables.rewrite, self._database, WORKFLOW, dry=dry)
        found = rewrite("input", lambda text: struck_json(text, in_event))
        found += rewrite("output", lambda text: struck_json(text, strike))
        if found and not dry:
            erase_remnants(self._database)
        return found

    def sweep(self, now: datetime, longest_backoff: timedelta = LONGEST_BACKOFF) -> None:
        """Starts failed events again, ever more slowly, and forgets finished ones.

        DBOS's own retries would hold the lane while they wait, and it deletes nothing by itself.
        """
        seen = set()
        for failed in self.failed():
            if (due := failed.retry_at(longest_backoff)) is None:
                continue
            if failed.event in seen and not failed.is_keyed:
                self.drop(failed)  # a failure frees the timer's id, so an outage piles these up
            elif now >= due:
                self.retry(failed)
            seen.add(failed.event)
        cutoff = (now - FINISHED_KEPT).isoformat()
        # `end_time` bounds when it was stored, which keeps SQLite from reading the newer ones.
        old = partial(self._list, end_time=cutoff, completed_before=cutoff, limit=_SWEPT_AT_ONCE)
        if over := old(status="SUCCESS") + old(status=_FAILED, name=["tick", "repair"]):
            self._client.delete_workflows([one.workflow_id for one in over])

    def _list(self, **filters: Any) -> list[WorkflowStatus]:
        return self._client.list_workflows(load_input=False, load_output=False, **filters)


def lane_of(event: Event) -> str:
    """The event's partition of the queue, in which one event runs at a time."""
    if isinstance(event, InstallationChanged):
        return f"installation {event.installation}"
    return str(event.repository)


def _options(event: Event, key: str | None) -> EnqueueOptions:
    options: EnqueueOptions = {
        "workflow_name": WORKFLOW,
        # Not DBOS's random id: with SQLite before 3.42, the id orders what is stored in one second.
        "workflow_id": key or f"{time.time_ns():x}{secrets.token_hex(4)}",
        "app_version": VERSION,
        "queue_name": QUEUE,
        "queue_partition_key": lane_of(event),
    }
    if not key:
        options["priority"] = _UNKEYED
    return options


def _written(event: Event) -> str:
    return EVENTS.dump_json(event).decode()


def _event_of(stored: WorkflowStatus) -> str:
    assert stored.input
    return str(stored.input["args"][0])


def _time(milliseconds: int | None) -> datetime:
    return datetime.fromtimestamp((milliseconds or 0) / 1000, UTC)
