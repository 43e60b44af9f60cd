"""The locks that show a running server: a file's with SQLite, a session's with PostgreSQL.

Releases have to see each other, so neither lock's name may change.
"""

from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock, Timeout

SERVE_LOCK = "serve.lock"  # in the data folder
REPLICA_LOCKS = 0x666C6B77  # "flkw": the first half of every replica's advisory lock

_HELD = f"""
    SELECT objid::text FROM pg_locks
    WHERE locktype = 'advisory' AND classid = {REPLICA_LOCKS} AND objsubid = 2 AND granted
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""


def live_replicas(connection: sa.Connection) -> set[str]:
    """The names of the replicas that run on this PostgreSQL database."""
    return set(connection.exec_driver_sql(_HELD).scalars())


def is_served(connection: sa.Connection) -> bool:
    """Whether a server is running on this ledger."""
    if connection.engine.name == "postgresql":
        return bool(live_replicas(connection))
    try:
        with FileLock(Path(connection.engine.url.database or "").with_name(SERVE_LOCK), timeout=0):
            return False
    except Timeout:
        return True
