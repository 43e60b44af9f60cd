"""Writes the record of a run for Flakewarden, as JSON Lines. It runs in the user's Python."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence

# Bound now, since tests may replace them.
from json import JSONEncoder
from pathlib import Path
from time import sleep, time_ns
from typing import Any

FOLDER = "FLAKEWARDEN_RECORDS"
WAIT_FOR_ANSWER = 300  # seconds, in case `flakewarden run` was killed
POLL = 0.01
dumps = JSONEncoder(separators=(", ", ": ")).encode  # a test may change the class's own


def line(row: dict[str, Any]) -> bytes:
    return f"{dumps(row)}\n".encode()


class Record:
    def __init__(self) -> None:
        # Taken away, so that a pytest started by one of the tests is not recorded as well.
        self.folder = os.environ.pop(FOLDER)
        self.path = Path(self.folder, f"{time_ns()}-{os.getpid()}.jsonl")
        self.file = self.path.open("ab", buffering=0)
        self.asked = 0
        self.write(runner="pytest", runtime="py{}.{}".format(*sys.version_info), at=time_ns())

    def write(self, **row: Any) -> None:
        self.file.write(line(row))

    def start(self, subject: dict[str, Any]) -> None:
        self.write(**subject, start=time_ns() / 1e9)

    def are_leased(self, rows: Sequence[dict[str, Any]] = ()) -> bool:
        """Asks `flakewarden run` whether to set aside the failures so far and in these rows."""
        listening = self.path.with_name("listening")
        if not listening.exists():
            return False
        self.asked += 1
        question = self.path.with_suffix(f".{self.asked}.ask")
        question.with_suffix(".rows").write_bytes(b"".join(map(line, rows)))
        question.touch()
        for _ in range(int(WAIT_FOR_ANSWER / POLL)):
            if question.with_suffix(".yes").exists():
                return True
            if question.with_suffix(".no").exists() or not listening.exists():
                break
            sleep(POLL)
        return False

    def close(self) -> None:
        self.file.close()
        os.environ[FOLDER] = self.folder
