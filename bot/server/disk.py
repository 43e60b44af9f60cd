"""Whether the databases have room. A read cannot tell, and a small write may still fit."""

import math
import shutil
import time
from collections.abc import Sequence
from pathlib import Path

import sqlalchemy as sa

FULL = "the App's database cannot be written: its disk is full, or read-only"
_SILENT = "the App's database does not answer"

_LEAST_FREE = 16 * 2**20
_REMEMBERED_SECONDS = 10
_POSTGRESQL = ("53100", "25006")  # disk_full, read_only_sql_transaction
_SQLITE = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY")


def cause_of(error: Exception) -> str:
    """What to tell a caller when the database has raised this, or timed out."""
    return FULL if _is_full(getattr(error, "orig", None)) else _SILENT


def _is_full(error: BaseException | None) -> bool:
    """Whether the driver's own error says that nothing can be written."""
    state, name = getattr(error, "sqlstate", None), getattr(error, "sqlite_errorname", "")
    return state in _POSTGRESQL or name.startswith(_SQLITE)


class Disk:
    """Watches for refused writes, and for the free space beside SQLite's files."""

    def __init__(self, databases: Sequence[sa.Engine]) -> None:
        self._refused_at = -math.inf
        self._folders = {
            Path(str(it.url.database)).parent for it in databases if it.name == "sqlite"
        }
        for database in databases:
            sa.event.listen(database, "handle_error", self._note)

    def has_room(self) -> bool:
        refused = time.monotonic() - self._refused_at < _REMEMBERED_SECONDS
        return not refused and all(
            shutil.disk_usage(it).free >= _LEAST_FREE for it in self._folders
        )

    def _note(self, context: sa.engine.ExceptionContext) -> None:
        if _is_full(context.original_exception):
            self._refused_at = time.monotonic()
