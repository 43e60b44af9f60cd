"""The only SQL on DBOS's private tables, for two things that its API cannot do.

Check it against DBOS's schema before moving to another minor version.
"""

from collections.abc import Callable
from typing import Literal

import sqlalchemy as sa

_PAYLOADS = {"input": "inputs", "output": "error"}  # the column of each table that we rewrite


def schema_of(database: sa.Engine) -> str:
    return "dbos" if database.name == "postgresql" else "main"


def count_unfinished(database: sa.Engine, queue: str, workflow: str) -> dict[str, tuple[int, int]]:
    """For each status, how many have it, and when the oldest was stored, in milliseconds.

    The API has no counts, and on SQLite a list by status reads every finished row too.
    """
    counted = f"SELECT status, count(*), min(created_at) FROM {schema_of(database)}.workflow_status"
    # SQLite uses a partial index only if the query repeats its condition to the letter.
    query = f"""
        {counted} WHERE status IN ('ENQUEUED', 'PENDING') AND queue_name = '{queue}' GROUP BY status
        UNION ALL
        {counted} WHERE status IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED')
        AND name = '{workflow}' GROUP BY status
    """
    with database.connect() as connection:
        rows = connection.exec_driver_sql(query)
        return {status: (count, oldest) for status, count, oldest in rows}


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
