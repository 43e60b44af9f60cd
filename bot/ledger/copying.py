"""A whole ledger, from one database to another of either kind."""

import sqlalchemy as sa

from flakewarden.bot.ledger.database import transaction
from flakewarden.bot.ledger.tables import failures, metadata, repositories, runs, suspect_changes

_ROWS_AT_ONCE = 200  # one of them may be an attempt's evidence
_NUMBERED = (runs.c.id, failures.c.number, suspect_changes.c.number)


def is_empty(ledger: sa.Engine) -> bool:
    with ledger.connect() as connection:
        return connection.scalar(sa.select(repositories.c.id).limit(1)) is None


def copy(source: sa.Engine, target: sa.Engine) -> int:
    """Copies the ledger as of one moment, all or nothing. Returns the number of failures."""
    with source.connect() as reading, transaction(target) as writing:
        if source.name == "postgresql":
            reading.execution_options(isolation_level="REPEATABLE READ")
        else:
            reading.exec_driver_sql("BEGIN")
        for table in map(_as_stored, metadata.sorted_tables):
            writing.execute(table.delete())
            rows = reading.execute(table.select().execution_options(yield_per=_ROWS_AT_ONCE))
            for some in rows.partitions():
                writing.execute(table.insert(), [row._asdict() for row in some])
        for number in _NUMBERED if target.name == "postgresql" else ():
            sequence = sa.func.pg_get_serial_sequence(number.table.name, number.name)
            writing.execute(sa.select(sa.func.setval(sequence, sa.func.max(number))))
        return writing.execute(sa.select(sa.func.count()).select_from(failures)).scalar_one()


def _as_stored(table: sa.Table) -> sa.TableClause:
    """The table without our own column types, which would shorten a key a second time."""
    columns = (sa.column(one.name, getattr(one.type, "impl", one.type)) for one in table.columns)
    return sa.table(table.name, *columns)
