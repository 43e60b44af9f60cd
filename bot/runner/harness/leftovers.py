"""What a run made at a fixed path in the system's temporary folders, where it would outlive it.

Other programs use those folders too, so only what the run's own hooks saw it make is removed.
"""

import os
from contextlib import suppress
from pathlib import Path

from flakewarden.bot.runner.harness.removal import discard

SHARED_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm")
NOTES = "leftovers"  # in the run's output


def remove_leftovers(output: Path, start: int = 0) -> None:
    """Removes those that were noted from this byte on."""
    with suppress(FileNotFoundError):
        for name in (output / NOTES).read_bytes()[start:].split(b"\0")[:-1]:
            path = Path(os.fsdecode(name))
            if str(path.parent) in SHARED_FOLDERS and path.name != "..":
                discard(path)
