"""The ledger as a stream of JSON objects."""

import json
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from flakewarden.bot.ledger import tables
from flakewarden.bot.ledger.database import connect
from flakewarden.bot.ledger.text import AnyText

SCHEMA = 1

# Named one by one, so that a new table cannot carry a secret out. Each refers only to earlier ones.
_KINDS = {
    "repository": tables.repositories,
    "former_name": tables.former_names,
    "inventory": tables.inventories,
    "run": tables.runs,
    "failure": tables.failures,
    "pass": tables.passes,
    "tally": tables.tallies,
    "holding": tables.holdings,
    "record": tables.records,
    "job": tables.jobs,
    "attempt_file": tables.attempt_files,
    "suspect": tables.suspects,
    "suspect_change": tables.suspect_changes,
}
_UNPACKED: dict[sa.Column[Any], Callable[[Any], object]] = {
    tables.inventories.c.tests: lambda packed: json.loads(zlib.decompress(packed)),
    tables.runs.c.facts: json.loads,
    tables.records.c.value: json.loads,
    tables.jobs.c.value: json.loads,
    tables.suspect_changes.c.value: json.loads,
    tables.suspects.c.code_owners: lambda spaced: (spaced or "").split(),
    tables.suspects.c.earlier: lambda listed: json.loads(listed or "[]"),
    tables.attempt_files.c.content: bytes.decode,  # kept as text, since its digest names it
}


def export(url: str, name: str | None = None) -> Iterator[dict[str, Any]]:
    """Every row of every repository, or of the named one. Those that the App has left count."""
    chosen = sa.select(tables.repositories.c.id)
    if name:
        chosen = chosen.where(
            sa.func.lower(tables.repositories.c.name, type_=AnyText) == name.lower()
        )
    with _snapshot(url) as connection:
        ids = connection.scalars(chosen).all()
        for kind, table in _KINDS.items():
            query = sa.select(table).where(_within(table, ids)).order_by(*table.primary_key)
            for row in connection.execute(query.execution_options(yield_per=200)):
                values = {
                    column.name: _UNPACKED[column](value) if column in _UNPACKED else value
                    for column, value in zip(table.c, row, strict=True)
                    if column.name != "revision"  # it tells only a server what to read again
                }
                line = _job_record(values) if table is tables.jobs else {"kind": kind, **values}
                yield {"schema": SCHEMA, **line}


def _job_record(row: dict[str, Any]) -> dict[str, Any]:
    """A job as schema 1 has it: a record, on the shelf `looks` or `surveys`."""
    shelf, value = "surveys", row["value"]
    if row["kind"] == "reproduce":
        shelf, task = "looks", value.pop("task")
        [(value["suite"], value["test"])] = task.pop("tests")
        value["outcome"] = value.pop("result")
        value |= task
    else:
        value["findings"] = value.pop("result")
    found_by = {"shelf": shelf, "key": row["id"], "tag": row["state"]}
    return {"kind": "record", "repository": row["repository"], **found_by, "value": value}


def _within(table: sa.Table, repositories: Sequence[int]) -> sa.ColumnElement[bool]:
    if table is tables.repositories:
        return table.c.id.in_(repositories)
    if table is tables.passes:
        return table.c.run.in_(
            sa.select(tables.runs.c.id).where(_within(tables.runs, repositories))
        )
    return table.c.repository.in_(repositories)


@contextmanager
def _snapshot(url: str) -> Iterator[sa.Connection]:
    """Every table as of one moment, while the App goes on writing."""
    engine = connect(url)
    try:
        with engine.connect() as connection:
            if engine.dialect.name == "sqlite":
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection
    finally:
        engine.dispose()
