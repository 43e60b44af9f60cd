"""One repository's part of the database: its lock, its revision, and what is remembered of it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

import sqlalchemy as sa

from flakewarden.bot.ledger.database import Row, transaction
from flakewarden.bot.ledger.memory import Memory, Value
from flakewarden.bot.ledger.tables import repositories

Change = sa.Insert | sa.Update | sa.Delete

# On PostgreSQL this is also the lock. On SQLite, a transaction has the whole file.
_NEXT_REVISION = (
    repositories.update()
    .where(repositories.c.id == sa.bindparam("ours"))
    .values(revision=repositories.c.revision + 1)
    .returning(repositories.c.revision)
)


@dataclass(frozen=True)
class _Held:
    """A transaction, with the parts that it has changed so far."""

    connection: sa.Connection
    revision: int | None  # None if the ledger does not list the repository
    changes: dict[str, int] = field(default_factory=dict)
    written: dict[str, dict[Any, object]] = field(default_factory=lambda: defaultdict(dict))


@dataclass(frozen=True)
class Store:
    """Reads and writes for one repository. A part is a table, unless a write names a finer one."""

    engine: sa.Engine
    repository: int
    memory: Memory = field(default_factory=Memory)
    _held: _Held | None = None

    @property
    def is_locked(self) -> bool:
        return self._held is not None

    def owns(self, table: sa.Table) -> sa.ColumnElement[bool]:
        """The condition that a row of this table is this repository's."""
        return table.c.repository == self.repository

    def read(self, query: sa.Executable, **values: object) -> Sequence[Row]:
        held = self._held
        with nullcontext(held.connection) if held else self.engine.connect() as connection:
            return connection.execute(query, values).all()

    def recall(self, parts: Collection[str], key: Hashable, read: Callable[[], Value]) -> Value:
        return self.memory.recall(parts, key, read)

    def write(
        self, change: Change, rows: Sequence[dict[str, Any]] | None = None, *, part: str = ""
    ) -> int:
        """Runs a statement under the lock, and returns the number of rows that it touched."""
        if rows is not None and not rows:
            return 0
        with self.locked() as store:
            return store._execute(change, rows, part).rowcount

    def insert(self, table: sa.Table, rows: Sequence[dict[str, Any]], *, part: str = "") -> None:
        self.write(table.insert().values(repository=self.repository), rows, part=part)

    def insert_returning(
        self, table: sa.Table, rows: Sequence[dict[str, Any]], *columns: str, part: str = ""
    ) -> Sequence[Row]:
        """Inserts at least one row, and returns these columns of each, in no set order."""
        insert = table.insert().values(repository=self.repository).returning(*table.c[columns])
        with self.locked() as store:
            return store._execute(insert, rows, part).all()

    def changes(self, part: str) -> None:
        """Notes that this transaction changes the part, besides what its statements name."""
        held = self._held
        assert held
        if part not in held.changes:
            held.changes[part] = self.memory.unsettle(part)

    def wrote(self, part: str, key: Hashable, value: object) -> None:
        """Lets the memory keep a value that this transaction has written, once it is committed."""
        self.changes(part)
        assert self._held
        self._held.written[part][key] = value

    @contextmanager
    def locked(self) -> Iterator["Store"]:
        """One transaction, during which nobody else writes to this repository."""
        if self._held:
            yield self
            return
        held = None
        try:
            with transaction(self.engine, writes_first=True) as connection:
                revision = connection.scalar(_NEXT_REVISION, {"ours": self.repository})
                self.memory.began(revision)
                try:
                    yield replace(self, _held=(held := _Held(connection, revision)))
                except BaseException:  # before another process can make the same revision
                    self.memory.forget()
                    raise
        except sa.exc.DBAPIError:  # the commit may or may not have happened
            self.memory.forget()
            raise
        finally:
            for part, change in held.changes.items() if held else ():
                self.memory.settle(part, change, held.written[part] if held else {})

    def _execute(
        self, change: Change, rows: Sequence[dict[str, Any]] | None, part: str
    ) -> sa.CursorResult[Any]:
        table, held = change.table, self._held
        assert held
        assert isinstance(table, sa.Table)
        self.changes(part or table.name)
        if "revision" in table.c and not isinstance(change, sa.Delete):
            change = change.values(revision=held.revision)
        return held.connection.execute(change, rows)
