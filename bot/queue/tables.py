"""SQL on DBOS's private tables, for what its API cannot do, or only by reading every row.

Check it against DBOS's schema before moving to another minor version.
"""

from collections.abc import Callable
from typing import Literal

import sqlalchemy as sa

_PAYLOADS = {"input": "inputs", "output": "error"}  # the column of each table that we rewrite


def schema_of(database: sa.Engine) -> str:
    return "dbos" if database.name == "postgresql" else "main"


def count_unfinished(
    database: sa.Engine, queue: str, workflow: str, turn: str
) -> dict[str, tuple[int, int]]:
    """For each status, how many have it, and when the oldest was stored, in milliseconds.

    Waiting deliveries are DELIVERED, and the turns that work them are TAKING. It is one statement,
    so that an event which moves from one table to the other is never missed.
    """
    rows = f"count(*), min(created_at) FROM {schema_of(database)}.workflow_status"
    # SQLite uses a partial index only if the query repeats its condition to the letter.
    in_flight = f"status IN ('ENQUEUED', 'PENDING') AND queue_name = '{queue}'"
    failed = "status IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED')"
    query = f"""
        SELECT status, {rows} WHERE {in_flight} AND name = '{workflow}' GROUP BY status
        UNION ALL
        SELECT status, {rows} WHERE {failed} AND name = '{workflow}' GROUP BY status
        UNION ALL
        SELECT 'TAKING', {rows} WHERE {in_flight} AND status = 'PENDING' AND name = '{turn}'
        UNION ALL
        SELECT 'DELIVERED', count(*), min(stored_at) / 1000000 FROM deliveries
        WHERE lane IS NOT NULL
    """
    with database.connect() as connection:
        found = connection.exec_driver_sql(query)
        return {status: (count, oldest) for status, count, oldest in found if count}


def lanes_awaiting(database: sa.Engine, queue: str, workflow: str) -> set[str]:
    """The partitions in which a workflow of this name has yet to start."""
    query = f"""
        SELECT queue_partition_key FROM {schema_of(database)}.workflow_status
        WHERE status IN ('ENQUEUED', 'PENDING') AND queue_name = '{queue}'
        AND status = 'ENQUEUED' AND priority = 0 AND name = '{workflow}'
    """
    with database.connect() as connection:
        return set(connection.exec_driver_sql(query).scalars())


def rewrite(
    database: sa.Engine,
    workflow: str,
    payload: Literal["input", "output"],
    change: Callable[[str], str],
    *,
    dry: bool,
) -> int:
    """Changes the JSON of each stored input, or of each error, and returns how many differ.

    The API edits neither. A fork copies the input, and to delete and enqueue takes two commits,
    between which a crash loses the event, and runs a finished one again.
    """
    schema, column = schema_of(database), _PAYLOADS[payload]
    table = f"{schema}.workflow_{payload}"
    query = f"""
        SELECT workflow_uuid, {column} FROM {table} WHERE {column} <> '' AND workflow_uuid IN
        (SELECT workflow_uuid FROM {schema}.workflow_status WHERE name = '{workflow}')
    """
    with database.connect() as connection:
        rows = connection.exec_driver_sql(query).all()
    changed = [{"key": key, "text": new} for key, old in rows if (new := change(old)) != old]
    if changed and not dry:
        update = sa.text(f"UPDATE {table} SET {column} = :text WHERE workflow_uuid = :key")
        with database.begin() as connection:
            connection.execute(update, changed)
    return len(changed)
