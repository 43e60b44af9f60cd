"""Connections, transactions and migrations."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from bot.ledger import tables
from checks.errors import BadInput

_Item = TypeVar("_Item")
_VALUES_A_QUERY = 5000


def connect(url: str, *, pool_size: int = 8) -> sa.Engine:
    engine = sa.create_engine(url, pool_size=pool_size, max_overflow=0, hide_parameters=True)
    if engine.dialect.name == "sqlite":
        sa.event.listen(engine, "connect", _make_durable)
    return engine


def _make_durable(connection: Any, _record: object) -> None:
    connection.isolation_level = "IMMEDIATE"
    for pragma in ("busy_timeout=30000", "journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")


@contextmanager
def transaction(engine: sa.Engine) -> Iterator[sa.Connection]:
    with engine.begin() as connection:
        if engine.dialect.name == "sqlite":
            # The driver would begin only at the first write, after what was read to decide on it.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        yield connection


def migrate(engine: sa.Engine) -> None:
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")))
    try:
        with transaction(engine) as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
    except CommandError as error:
        raise BadInput(f"the ledger was written by a newer Flakewarden: {error}") from error
    except sa.exc.DBAPIError as error:
        raise BadInput(f"cannot open the ledger at {engine.url}: {error.orig}") from error


def batches(items: Sequence[_Item]) -> Iterator[Sequence[_Item]]:
    for start in range(0, len(items), _VALUES_A_QUERY):
        yield items[start : start + _VALUES_A_QUERY]


@dataclass(frozen=True)
class Store:
    """One repository's part of the database."""

    engine: sa.Engine
    repository: int
    held: sa.Connection | None = None

    def owns(self, table: sa.Table) -> sa.ColumnElement[bool]:
        return table.c.repository == self.repository

    def read(self, query: sa.Executable) -> Sequence[sa.Row[Any]]:
        with nullcontext(self.held) if self.held else self.engine.connect() as connection:
            return connection.execute(query).all()

    def write(self, statement: sa.Executable, rows: Sequence[dict[str, Any]] | None = None) -> int:
        """Returns the number of rows that it touched."""
        if rows is not None and not rows:
            return 0
        with self.locked() as store:
            assert store.held
            return store.held.execute(statement, rows).rowcount

    def insert(self, table: sa.Table, rows: Sequence[dict[str, Any]]) -> None:
        self.write(table.insert().values(repository=self.repository), rows)

    @contextmanager
    def locked(self) -> Iterator["Store"]:
        """One transaction, during which nobody else writes to this repository."""
        if self.held:
            yield self
            return
        with transaction(self.engine) as connection:
            row = tables.repositories.c.id == self.repository
            connection.execute(sa.select(tables.repositories.c.id).where(row).with_for_update())
            yield replace(self, held=connection)
