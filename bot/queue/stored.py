"""The queue as it is stored. Any process may add to it and read it; only an Engine works it."""

import json
import secrets
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions
from dbos import error as errors
from pydantic import TypeAdapter

from flakewarden.bot.ledger.database import batches, erase_remnants
from flakewarden.checks.redaction.documents import Strike, struck_json
from flakewarden.handlers.ports.events import Commented, Event, InstallationChanged

# DBOS runs only the jobs of its own version, and by default takes that from our source code.
# With it pinned, these names are a stored format.
APPLICATION, VERSION, QUEUE, WORKFLOW = "flakewarden", "1", "events", "event"
EVENTS: TypeAdapter[Event] = TypeAdapter(Event)
LONGEST_BACKOFF = timedelta(minutes=15)
FINISHED_KEPT = timedelta(days=8)  # GitHub redelivers for three, and Enterprise Server for seven
SET_ASIDE = "set aside, since the process died each time that it ran"

# Starts the key of a job that came with none. Old SQLite keeps times to the second, and DBOS then
# orders by key: this sorts after `delivery` and `run`, so that one check answers a whole burst.
_UNKEYED = "then "
_TIMED = f"{_UNKEYED}timer "
_SWEPT_AT_ONCE = 5_000
_FAILED = ["ERROR", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
# Written as DBOS's partial indexes are, so that finished jobs cost these queries nothing.
_IN_FLIGHT = f"status IN ('ENQUEUED', 'PENDING') AND queue_name = '{QUEUE}'"
_STOPPED = "status IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED')"


@dataclass(frozen=True, kw_only=True)
class FailedEvent:
    key: str
    event: str  # as JSON
    lane: str
    error: str
    created_at: datetime
    failed_at: datetime

    @property
    def is_set_aside(self) -> bool:
        return self.error == SET_ASIDE

    def retry_at(self, longest: timedelta = LONGEST_BACKOFF) -> datetime | None:
        """Each wait is as long as the job has been failing. None if only the operator starts it."""
        if self.is_set_aside:
            return None
        return self.failed_at + min(self.failed_at - self.created_at, longest)


@dataclass(frozen=True, kw_only=True)
class Census:
    waiting: int
    running: int
    failed: int
    oldest_seconds: int  # since the oldest of all these was stored


def create_queue(database: sa.Engine) -> None:
    """For a store that no Engine has started on."""
    DBOS.migrate(database.url.render_as_string(hide_password=False))


class Queue:
    """Its calls raise when the database is away, where those of DBOS itself wait without end."""

    def __init__(self, database: sa.Engine) -> None:
        self._database = database
        self._schema = "dbos" if database.dialect.name == "postgresql" else "main"
        self._table = f"{self._schema}.workflow_status"
        self._client = DBOSClient(
            system_database_engine=database,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
            retry_connection_errors=False,
            lazy=True,
        )

    def exist(self) -> bool:
        return sa.inspect(self._database).has_table("workflow_status", self._schema)

    def add(self, event: Event, key: str | None = None) -> None:
        """Returns once the event is stored. A key that was seen before adds nothing."""
        self.add_together([(event, key)])

    def add_together(self, keyed: Iterable[tuple[Event, str | None]]) -> None:
        """In one transaction, and so with one wait for the disk."""
        events = {key or _fresh(_UNKEYED): event for event, key in keyed}
        with self._database.begin() as connection:
            for key in sorted(events):  # two replicas then lock the same keys in the same order
                options: EnqueueOptions = {
                    "workflow_name": WORKFLOW,
                    "workflow_id": key,
                    "app_version": VERSION,
                    "queue_name": QUEUE,
                    "queue_partition_key": lane_of(events[key]),
                }
                written = EVENTS.dump_json(events[key]).decode()
                self._client.enqueue_in_transaction(connection, options, written)

    def add_timed(self, events: Iterable[Event]) -> None:
        """However far behind a lane is, the timer keeps one job waiting in it."""
        timed = f"substr(workflow_uuid, 1, {len(_TIMED)}) = '{_TIMED}'"
        query = f"SELECT queue_partition_key FROM {self._table} WHERE {_IN_FLIGHT} AND {timed}"
        served = {lane for (lane,) in self._read(query)}
        # Or the timer would ask again for what kills the process.
        served |= {it.lane for it in self.failed() if it.is_set_aside and _TIMED in it.key}
        for event in events:
            if lane_of(event) not in served:
                self.add(event, _fresh(_TIMED))

    def known(self, keys: list[str]) -> set[str]:
        query = sa.text(f"SELECT workflow_uuid FROM {self._table} WHERE workflow_uuid IN :keys")
        query = query.bindparams(sa.bindparam("keys", expanding=True))
        with self._database.connect() as connection:
            return {
                key for some in batches(keys) for key in connection.scalars(query, {"keys": some})
            }

    def starts(self, key: str) -> tuple[int, int]:
        """How often a replica has taken up this job, and how many deaths are counted against it."""
        columns = f"SELECT recovery_attempts, CAST(attributes AS TEXT) FROM {self._table}"
        with self._database.connect() as connection:
            query = sa.text(f"{columns} WHERE workflow_uuid = :key")
            taken, attributes = connection.execute(query, {"key": key}).one()
        return taken, (json.loads(attributes or "null") or {}).get("deaths", 0)

    def count_deaths(self, key: str, deaths: int) -> None:
        self._client.update_workflow_attributes(key, {"deaths": deaths})

    def any_stored(self) -> bool:
        query = f"SELECT 1 FROM {self._table} WHERE name = '{WORKFLOW}' LIMIT 1"
        return self.exist() and bool(self._read(query))

    def any_in_flight(self) -> bool:
        return bool(self._read(f"SELECT 1 FROM {self._table} WHERE {_IN_FLIGHT} LIMIT 1"))

    def census(self) -> Census:
        counted = f"SELECT status, count(*), min(created_at) FROM {self._table} WHERE"
        rows = self._read(
            f"{counted} {_IN_FLIGHT} GROUP BY status UNION ALL "
            f"{counted} {_STOPPED} AND name = '{WORKFLOW}' GROUP BY status"
        )
        counts, now = {status: count for status, count, _ in rows}, time.time()
        return Census(
            waiting=counts.get("ENQUEUED", 0),
            running=counts.get("PENDING", 0),
            failed=sum(counts.get(status, 0) for status in _FAILED),
            oldest_seconds=max([0, *(int(now - stored / 1000) for *_, stored in rows)]),
        )

    def holders(self) -> set[str]:
        """The replicas that have begun a job or a chore, and not ended it."""
        query = f"SELECT DISTINCT executor_id FROM {self._table} WHERE status = 'PENDING'"
        return {holder for (holder,) in self._read(query)}

    def unfinished(self) -> list[str]:
        """Their events, as JSON."""
        states = ["ENQUEUED", "PENDING", *_FAILED]
        found = self._client.list_workflows(status=states, name=WORKFLOW, load_output=False)
        return [_event_of(job) for job in found]

    def failed(self) -> list[FailedEvent]:
        """Oldest first."""
        if not self.census().failed:  # the count is cheaper
            return []
        return [
            FailedEvent(
                key=job.workflow_id,
                event=_event_of(job),
                lane=job.queue_partition_key or "",
                error=str(job.error or SET_ASIDE),
                created_at=_time(job.created_at),
                failed_at=_time(job.updated_at),
            )
            for job in self._client.list_workflows(status=_FAILED, name=WORKFLOW)
        ]

    def retry(self, job: FailedEvent) -> None:
        with suppress(errors.DBOSException):  # someone else has just retried or dropped it
            self._client.rewind_workflow(job.key, queue_name=QUEUE, queue_partition_key=job.lane)

    def start_again(self, key: str) -> None:
        """For one whose end could not be stored."""
        self._client.resume_workflow(key)

    def drop(self, job: FailedEvent) -> None:
        self._client.delete_workflows([job.key])

    def strike(self, strike: Strike, *, dry: bool) -> int:
        """From the comments and the errors that jobs keep. Returns how many held the value."""

        def in_event(text: str) -> str:
            if not isinstance(event := EVENTS.validate_json(text), Commented):
                return text
            earlier = event.edited_from and strike(event.edited_from)
            after = replace(event, body=strike(event.body), edited_from=earlier)
            return text if after == event else EVENTS.dump_json(after).decode()

        found = 0
        for table, column, inner in (("input", "inputs", in_event), ("output", "error", strike)):
            name = f"{self._schema}.workflow_{table}"
            update = sa.text(f"UPDATE {name} SET {column} = :text WHERE workflow_uuid = :key")
            events = f"SELECT workflow_uuid FROM {self._table} WHERE name = '{WORKFLOW}'"
            which = f"{column} <> '' AND workflow_uuid IN ({events})"
            rows = self._read(f"SELECT workflow_uuid, {column} FROM {name} WHERE {which}")
            for key, before in rows:
                found += (text := struck_json(before, inner)) != before
                if text != before and not dry:
                    with self._database.begin() as connection:
                        connection.execute(update, {"text": text, "key": key})
        if found and not dry:
            erase_remnants(self._database)
        return found

    def sweep(self, now: datetime, longest_backoff: timedelta = LONGEST_BACKOFF) -> None:
        """Starts failed jobs again, ever more slowly, and forgets finished ones."""
        seen = set()
        for job in self.failed():
            if (due := job.retry_at(longest_backoff)) is None:
                continue
            if job.event in seen and job.key.startswith(_UNKEYED):
                self.drop(job)  # through an outage, the timer asks for the same every minute
            elif now >= due:
                self.retry(job)
            seen.add(job.event)
        old = self._keys(status="SUCCESS", completed_before=(now - FINISHED_KEPT).isoformat())
        if old := old + self._keys(status=_FAILED, name=["tick", "repair"]):
            self._client.delete_workflows(old)

    def _keys(self, **filters: Any) -> list[str]:
        found = self._client.list_workflows(
            limit=_SWEPT_AT_ONCE, load_input=False, load_output=False, **filters
        )
        return [job.workflow_id for job in found]

    def _read(self, query: str) -> list[Any]:
        with self._database.connect() as connection:
            return list(connection.exec_driver_sql(query))


def lane_of(event: Event) -> str:
    """One repository's events are handled one at a time."""
    if isinstance(event, InstallationChanged):
        return f"installation {event.installation}"
    return str(event.repository)


def _fresh(start: str) -> str:
    return f"{start}{time.time_ns():x}{secrets.token_hex(4)}"


def _event_of(job: Any) -> str:
    return str(job.input["args"][0])


def _time(milliseconds: int | None) -> datetime:
    return datetime.fromtimestamp((milliseconds or 0) / 1000, UTC)
