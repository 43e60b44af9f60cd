"""The file of one command's record, and the question that `flakewarden run` answers about it."""

import json
import os
import time
from pathlib import Path

from .recorder import Event

_WAIT_FOR_ANSWER_SECONDS = 300  # in case `flakewarden run` was killed
_POLL_SECONDS = 0.01


class Record:
    """Made with its first row, so a command that shows no test leaves its JUnit file to speak."""

    def __init__(self, folder: Path, runtime: str) -> None:
        at = time.time_ns()
        self.path = folder / f"{at}-{os.getpid()}.jsonl"
        self._header = {"runner": "go", "runtime": runtime, "at": at, "pid": os.getpid()}
        self._descriptor: int | None = None

    @property
    def exists(self) -> bool:
        return self._descriptor is not None

    def write(self, row: Event) -> None:
        if self._descriptor is None:
            flags = os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0)
            self._descriptor = os.open(self.path, flags, 0o666)
            self.write(self._header)
        os.write(self._descriptor, f"{json.dumps(row)}\n".encode())

    def is_leased(self) -> bool:
        """Asked once, when the command has ended."""
        listening, question = self.path.with_name("listening"), self.path.with_suffix(".1.ask")
        if not listening.exists():
            return False
        question.touch()
        deadline = time.monotonic() + _WAIT_FOR_ANSWER_SECONDS
        while not question.with_suffix(".yes").exists():
            is_refused = question.with_suffix(".no").exists()
            if is_refused or time.monotonic() > deadline or not listening.exists():
                return False
            time.sleep(_POLL_SECONDS)
        return True
