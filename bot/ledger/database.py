"""Connections, transactions and migrations."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from alembic.util import CommandError
from sqlalchemy.dialects import postgresql, sqlite

from flakewarden.bot.ledger.servers import is_served
from flakewarden.checks.errors import BadInput

Row = sa.Row[*tuple[Any, ...]]

_Item = TypeVar("_Item")
_VALUES_A_QUERY = 5000
_MIGRATION_LOCK = 0x666C6B77_6D696772
_POSTGRESQL = ("postgres", "postgresql", "postgresql+psycopg")
# Each side gives up on a silent peer within half a minute, which frees a lost host's locks.
_CLIENT_PATIENCE = {
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "25000",
}
_SERVER_PATIENCE = """
    SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
    SET tcp_user_timeout = 25000; SET idle_session_timeout = 0
"""


def connect(url: str, *, queue: bool = False) -> sa.Engine:
    """An engine for a SQLite or PostgreSQL URL.

    The ledger's writes need `transaction`. DBOS, which has the queue, begins its own.
    """
    try:
        address = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        address = sa.URL.create("unreadable")
    options: dict[str, Any] = {"pool_size": 8, "max_overflow": 0, "hide_parameters": True}
    if address.drivername == "sqlite" and address.database not in (None, "", ":memory:"):
        engine = sa.create_engine(address, **options | ({"pool_size": 2} if queue else {}))
        sa.event.listen(engine, "connect", _make_durable)
    elif address.drivername in _POSTGRESQL:
        query = {"application_name": "flakewarden", **_CLIENT_PATIENCE, **address.query}
        address = address.set(drivername="postgresql+psycopg", query=query)
        if not queue:  # a read is then one round trip, not three
            options |= {"isolation_level": "AUTOCOMMIT"}
        engine = sa.create_engine(address, **options)
        sa.event.listen(engine, "connect", _set_patience)
    else:
        raise BadInput(
            "FLAKEWARDEN_DATABASE_URL should read postgresql://USER:PASSWORD@HOST/DATABASE"
        )
    return engine


def _set_patience(connection: Any, _record: object) -> None:
    connection.execute(_SERVER_PATIENCE)
    connection.commit()


def _make_durable(connection: Any, _record: object) -> None:
    connection.isolation_level = "IMMEDIATE"
    for pragma in ("busy_timeout=30000", "journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")


@contextmanager
def transaction(engine: sa.Engine, *, writes_first: bool = False) -> Iterator[sa.Connection]:
    with engine.begin() as connection:
        if engine.name != "sqlite":
            connection.exec_driver_sql("BEGIN")
        elif not writes_first:  # its driver begins only at a write, after what decided on that
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        yield connection


def insert_into(dialect: str, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT in an engine's own dialect, which can say what to do on a conflict."""
    return sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)


def upsert(connection: sa.Connection, table: sa.Table, row: dict[str, Any]) -> None:
    insert = insert_into(connection.engine.name, table).values(row)
    connection.execute(insert.on_conflict_do_update(index_elements=table.primary_key, set_=row))


def migrate(engine: sa.Engine, to: str = "head") -> None:
    """Brings the ledger up to this release, but never under a running server of an older one."""
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")))
    try:
        with transaction(engine) as connection:
            if engine.name == "postgresql":  # replicas start together
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
            revision = MigrationContext.configure(connection).get_current_revision()
            latest = ScriptDirectory.from_config(config).get_current_head()
            if revision and latest and revision < latest and is_served(connection):
                raise BadInput(
                    "an older Flakewarden is running on this ledger, and could not read it once "
                    "it is migrated: stop that server, and every replica of it, first"
                )
            config.attributes["connection"] = connection
            command.upgrade(config, to)
    except CommandError as error:
        raise BadInput(f"the ledger was written by a newer Flakewarden: {error}") from error
    except sa.exc.DBAPIError as error:
        where, cause = engine.url.set(query={}), str(error.orig).partition("\n")[0]
        raise BadInput(f"cannot open the ledger at {where}: {cause}") from error


def erase_remnants(engine: sa.Engine) -> None:
    """Wipes what was overwritten from SQLite's free pages and its log, where it would linger."""
    if engine.name == "sqlite":
        with engine.connect() as connection:
            connection.exec_driver_sql("VACUUM")
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")


def batches(items: Sequence[_Item]) -> Iterator[Sequence[_Item]]:
    """Slices that are short enough to be the values of one query."""
    for start in range(0, len(items), _VALUES_A_QUERY):
        yield items[start : start + _VALUES_A_QUERY]
