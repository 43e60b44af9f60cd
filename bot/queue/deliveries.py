"""The table of delivered events, beside DBOS's own. One statement stores any number of them.

A workflow for each would cost several times more than to receive and handle it. So one workflow,
a turn, works through those that wait in a lane. The table is a stored format.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import chain
from operator import itemgetter
from typing import NamedTuple, TypeVar

import sqlalchemy as sa

from flakewarden.bot.ledger.database import batches, transaction
from flakewarden.bot.queue.tables import schema_of

_Row = TypeVar("_Row")

_ROWS_AT_ONCE = 32
_CREATION_LOCK = 0x666C6B77_71756575
_TABLE = sa.Table(
    "deliveries",
    sa.MetaData(),
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("stored_at", sa.BigInteger, nullable=False, index=True),  # in nanoseconds
    sa.Column("lane", sa.Text),  # only while it waits
    sa.Column("installation", sa.BigInteger),
    sa.Column("event", sa.Text),  # as JSON, unless a workflow of its own has it
)
_WAITS = _TABLE.c.lane.is_not(None)
sa.Index(
    "waiting_deliveries",
    _TABLE.c.lane,
    _TABLE.c.stored_at,
    sqlite_where=_WAITS,
    postgresql_where=_WAITS,
)
_INSERT = """
    INSERT INTO deliveries (key, lane, installation, event, stored_at) VALUES {}
    ON CONFLICT DO NOTHING
"""
_FIRST = (
    sa.select(_TABLE.c.key, _TABLE.c.lane, _TABLE.c.installation, _TABLE.c.event)
    .where(_TABLE.c.lane == sa.bindparam("lane"))
    .order_by(_TABLE.c.stored_at)
    .limit(sa.bindparam("most"))
)
_CHANGE = _TABLE.update().where(_TABLE.c.key == sa.bindparam("of"))
_END = _TABLE.update().where(_TABLE.c.key.in_(sa.bindparam("of", expanding=True))).values(lane=None)
_HAND_OVER = _END.values(event=None)


class Delivered(NamedTuple):
    key: str
    lane: str
    installation: int
    event: str  # as JSON


class Deliveries:
    """The delivered events that wait, and the keys of those that have lately ended."""

    def __init__(self, database: sa.Engine) -> None:
        self._database = database
        self._row = "(?, ?, ?, ?, ?)" if database.name == "sqlite" else "(%s, %s, %s, %s, %s)"

    def create(self) -> None:
        """Makes the table if it is missing, with the keys that were stored as workflows."""
        schema = schema_of(self._database)
        with transaction(self._database) as connection:
            if self._database.name == "postgresql":  # replicas start together
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_CREATION_LOCK})")
            if (tables := sa.inspect(connection)).has_table(_TABLE.name):
                return
            _TABLE.create(connection)
            if tables.has_table("workflow_status", schema):
                earlier = f"""
                    INSERT INTO deliveries (key, stored_at)
                    SELECT workflow_uuid, created_at * 1000000 FROM {schema}.workflow_status
                    WHERE workflow_uuid LIKE 'delivery %'
                """
                connection.execute(sa.text(earlier))

    def add(self, delivered: Sequence[Delivered]) -> None:
        """Stores the events with one wait for the disk. A key that was seen before adds nothing."""
        now = time.time_ns()
        # By key, so that two replicas lock the same keys in the same order.
        rows = sorted(((*one, now + at) for at, one in enumerate(delivered)), key=itemgetter(0))
        with self._database.begin() as connection:
            for some in _slices(rows):
                insert = _INSERT.format(", ".join([self._row] * len(some)))
                connection.exec_driver_sql(insert, tuple(chain.from_iterable(some)))

    def first(self, lane: str, most: int) -> list[Delivered]:
        """Those that have waited longest in the lane."""
        with self._database.connect() as connection:
            rows = connection.execute(_FIRST, {"lane": lane, "most": most})
            return [Delivered(*row) for row in rows]

    def end(self, connection: sa.Connection, done: list[str], handed_over: list[str]) -> None:
        for statement, keys in ((_END, done), (_HAND_OVER, handed_over)):
            for some in _slices(keys):
                connection.execute(statement, {"of": some})

    def lanes(self) -> Sequence[str]:
        """The lanes in which any waits."""
        return self._column(sa.select(_TABLE.c.lane).where(_WAITS).distinct())

    def waiting(self) -> Sequence[str]:
        """The events that wait, as JSON."""
        return self._column(sa.select(_TABLE.c.event).where(_WAITS).order_by(_TABLE.c.stored_at))

    def known(self, keys: Sequence[str]) -> set[str]:
        queries = (sa.select(_TABLE.c.key).where(_TABLE.c.key.in_(some)) for some in batches(keys))
        return {key for query in queries for key in self._column(query)}

    def rewrite(self, change: Callable[[str], str], *, dry: bool) -> int:
        """Changes each stored event, and returns how many differ."""
        held = _TABLE.c.event.is_not(None)
        with self._database.connect() as connection:
            rows = connection.execute(sa.select(_TABLE.c.key, _TABLE.c.event).where(held))
            changed = [
                {"of": key, "event": new} for key, old in rows if (new := change(old)) != old
            ]
        if changed and not dry:
            with self._database.begin() as connection:
                connection.execute(_CHANGE, changed)
        return len(changed)

    def forget(self, before: datetime) -> None:
        """Deletes those that were stored before then, and have ended."""
        old = _TABLE.c.stored_at < int(before.timestamp() * 1e9)
        with self._database.begin() as connection:
            connection.execute(_TABLE.delete().where(old, ~_WAITS))

    def _column(self, query: sa.Executable) -> Sequence[str]:
        with self._database.connect() as connection:
            return connection.scalars(query).all()


def _slices(rows: Sequence[_Row]) -> Iterator[Sequence[_Row]]:
    """The rows of each statement.

    After each statement a thread waits for the interpreter, and holds the write lock meanwhile.
    But the driver keeps a prepared statement for each number of rows.
    """
    return (rows[at : at + _ROWS_AT_ONCE] for at in range(0, len(rows), _ROWS_AT_ONCE))
