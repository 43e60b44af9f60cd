"""Gives each file and folder that `tempfile` makes a name which is the same in every run.

It runs in the user's interpreter, which may be old, and imports nothing of Flakewarden.
"""

from __future__ import annotations

import sys
from collections import Counter
from contextlib import suppress
from os import fsdecode
from os.path import basename, realpath
from typing import Any


class Names:
    """By the project's line that made it, as in `<mkdtemp at test_store.py:12>`."""

    def __init__(self, worktree: str) -> None:
        self.by_path: dict[str, str] = {}
        self._worktree = f"{worktree}/"
        self._made: Counter[str] = Counter()

    def hear(self, event: str, arguments: Any) -> None:
        if event not in ("tempfile.mkdtemp", "tempfile.mkstemp"):
            return
        with suppress(Exception):  # which would become the test's own
            frame: Any = sys._getframe()
            while frame and not self._is_the_projects(frame.f_code.co_filename):
                frame = frame.f_back
            if frame:
                file = basename(frame.f_code.co_filename)  # noqa: PTH119 (tests patch Path)
                name = f"{event.partition('.')[2]} at {file}:{frame.f_lineno}"
                self._made[name] += 1
                number = f", {self._made[name]}" if self._made[name] > 1 else ""
                self.by_path[realpath(fsdecode(arguments[0]))] = f"<{name}{number}>"

    def _is_the_projects(self, file: str) -> bool:
        return file.startswith(self._worktree) and "site-packages/" not in file
