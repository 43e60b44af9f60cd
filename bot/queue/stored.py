"""The queue as it is stored. Any process may add to it and read it; only an Engine works it."""

import secrets
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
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
from flakewarden.bot.queue.deliveries import Delivered, Deliveries
from flakewarden.checks.redaction.documents import Strike, struck_json
from flakewarden.handlers.ports.events import Commented, Event, InstallationChanged

# DBOS runs only the workflows of its own version, and by default takes that from our source code.
# With it pinned, these names are a stored format.
APPLICATION, VERSION, QUEUE, WORKFLOW, TURN = "flakewarden", "1", "events", "event", "turn"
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
class Past:
    """What has befallen an event, as its workflow's attributes keep it."""

    starts: int = 0  # in a turn that was interrupted
    deaths: int = 0  # of the process, which count against this event
    error: str = ""  # with which it failed in a turn, until its own workflow has failed with it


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
    Deliveries(database).create()


class Queue:
    """The stored events. Each is a delivery, or a DBOS workflow whose id is the event's key.

    A delivery that fails or is interrupted is handed over to a workflow of its own.
    Its calls raise when the database is away, where those of DBOS itself wait without end.
    """

    def __init__(self, database: sa.Engine) -> None:
        self._database = database
        self.deliveries = Deliveries(database)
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
        self._client.enqueue(_options(lane_of(event), key), _written(event))

    def add_delivered(self, keyed: Iterable[tuple[Event, str]]) -> set[str]:
        """Stores the events as deliveries, and returns their lanes, which need a turn."""
        delivered = [
            Delivered(key, lane_of(event), event.installation, _written(event))
            for event, key in keyed
        ]
        self.deliveries.add(delivered)
        return {one.lane for one in delivered}

    def add_turns(self, lanes: Iterable[str]) -> None:
        """Queues a turn in each of the lanes in which a delivery waits, and no turn does.

        It follows the deliveries' commit, so a turn that has yet to start will see them.
        """
        waiting = [first for lane in lanes for first in self.deliveries.first(lane, 1)]
        if not waiting:
            return
        served = tables.lanes_awaiting(self._database, QUEUE, TURN)
        with self._database.begin() as connection:
            for _, lane, installation, _ in waiting:
                if lane not in served:
                    options = _options(lane, _new_id())
                    options["workflow_name"] = TURN
                    self._client.enqueue_in_transaction(connection, options, lane, installation)

    def end_turn(self, taken: Sequence[Delivered], troubled: Mapping[str, Past]) -> None:
        """Ends these deliveries, and hands those that are troubled over to their own workflows."""
        with self._database.begin() as connection:
            done = [one.key for one in taken if one.key not in troubled]
            self.deliveries.end(connection, done, [*troubled])
            for key, lane, _, event in taken:
                if key in troubled:
                    options = _options(lane, key)
                    options["attributes"] = asdict(troubled[key])
                    self._client.enqueue_in_transaction(connection, options, event)

    def add_timed(self, events: Iterable[Event]) -> None:
        """Stores the timer's events, but none that is still in flight from the last time."""
        deadly = {failed.event for failed in self.failed() if failed.is_set_aside}
        for event in events:
            if (written := _written(event)) not in deadly:
                options = _options(lane_of(event), None)
                options["deduplication_id"] = f"timer {sha256(written.encode()).hexdigest()}"
                options["duplication_policy"] = "return-existing"
                self._client.enqueue(options, written)

    def known(self, keys: list[str]) -> set[str]:
        """Those of the keys that are stored, finished or not."""
        delivered = self.deliveries.known(keys)
        others = batches([key for key in keys if key not in delivered])
        return delivered | {
            it.workflow_id for some in others for it in self._list(workflow_ids=some)
        }

    def starts(self, key: str) -> tuple[int, Past]:
        """How often a replica has taken up the workflow, and what else has befallen its event."""
        [found] = self._list(workflow_ids=[key])
        return found.recovery_attempts or 0, Past(**found.attributes or {})

    def note(self, key: str, past: Past) -> None:
        self._client.update_workflow_attributes(key, asdict(past))

    def any_stored(self) -> bool:
        return self.exists() and bool(self._list(name=[WORKFLOW, TURN], limit=1))

    def census(self) -> Census:
        found, now = tables.count_unfinished(self._database, QUEUE, WORKFLOW, TURN), time.time()
        counts = Counter({status: count for status, (count, _) in found.items()})
        in_hand = min(counts["TAKING"], counts["DELIVERED"])
        return Census(
            waiting=counts["ENQUEUED"] + counts["DELIVERED"] - in_hand,
            running=counts["PENDING"] + in_hand,
            failed=sum(counts[status] for status in _FAILED),
            oldest_seconds=max([0, *(int(now - stored / 1000) for _, stored in found.values())]),
        )

    def holders(self) -> set[str]:
        """The replicas that have begun an event or a chore, and not ended it."""
        return {one.executor_id for one in self._list(status="PENDING") if one.executor_id}

    def unfinished(self) -> list[str]:
        """The events that wait, run or have failed, as JSON."""
        delivered = self.deliveries.waiting()  # first, since one may be handed over meanwhile
        states = ["ENQUEUED", "PENDING", *_FAILED]
        found = self._client.list_workflows(status=states, name=WORKFLOW, load_output=False)
        return [*delivered, *map(_event_of, found)]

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
        found = self.deliveries.rewrite(in_event, dry=dry)
        found += rewrite("input", lambda text: struck_json(text, in_event))
        for one in self._list(status=["ENQUEUED", "PENDING"], name=WORKFLOW):
            past = Past(**one.attributes or {})
            if (error := strike(past.error)) != past.error:
                found += 1
                if not dry:
                    self.note(one.workflow_id, replace(past, error=error))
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
        self.add_turns(self.deliveries.lanes())  # a turn may have failed, or never been queued
        self.deliveries.forget(now - FINISHED_KEPT)
        cutoff = (now - FINISHED_KEPT).isoformat()
        # `end_time` bounds when it was stored, which keeps SQLite from reading the newer ones.
        old = partial(self._list, end_time=cutoff, completed_before=cutoff, limit=_SWEPT_AT_ONCE)
        if over := old(status="SUCCESS") + old(status=_FAILED, name=["tick", "repair", TURN]):
            self._client.delete_workflows([one.workflow_id for one in over])

    def _list(self, **filters: Any) -> list[WorkflowStatus]:
        return self._client.list_workflows(load_input=False, load_output=False, **filters)


def lane_of(event: Event) -> str:
    """The event's partition of the queue, in which one event runs at a time."""
    if isinstance(event, InstallationChanged):
        return f"installation {event.installation}"
    return str(event.repository)


def _new_id() -> str:
    """Not DBOS's random id: with SQLite before 3.42, the id orders what is stored in one second."""
    return f"{time.time_ns():x}{secrets.token_hex(4)}"


def _options(lane: str, key: str | None) -> EnqueueOptions:
    options: EnqueueOptions = {
        "workflow_name": WORKFLOW,
        "workflow_id": key or _new_id(),
        "app_version": VERSION,
        "queue_name": QUEUE,
        "queue_partition_key": lane,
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
