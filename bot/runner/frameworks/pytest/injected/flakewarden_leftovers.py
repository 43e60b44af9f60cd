"""Notes what a run makes at a fixed path in the system's temporary folders, for later removal.

It runs in the user's interpreter, which may be old, and imports nothing of Flakewarden.
"""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from io import FileIO
from os import access, fsencode  # tests may replace them
from typing import Any

# For each audit event that may make a path, which of its arguments that is.
_EVENTS = {
    "open": 0,
    "os.mkdir": 0,
    "os.rename": 1,
    "os.link": 1,
    "os.symlink": 1,
    "sqlite3.connect": 0,
}


def note_leftovers(folders: list[str], notes: str) -> None:
    """From now on, adds each new entry of these folders to the notes, ended by a zero byte."""
    shared = set(map(fsencode, folders))

    def hear(event: str, arguments: Any) -> None:
        if event not in _EVENTS or (event == "open" and not arguments[2] & os.O_CREAT):
            return
        with suppress(Exception):  # which would become the test's own
            path = fsencode(arguments[_EVENTS[event]]).rstrip(b"/")
            if path.rpartition(b"/")[0] in shared and not access(path, 0, follow_symlinks=False):
                with FileIO(notes, "a") as file:
                    file.write(path + b"\0")

    sys.addaudithook(hear)
