"""The folder that holds one door's worktrees and worlds, and its removal however the door ends.

A shell waits beside the door, and runs this module if the door dies. Should both be killed, the
next door finds the folder by its free lock.
"""

import fcntl
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness import removal
from flakewarden.bot.runner.harness.processes import Process, end_orphans
from flakewarden.bot.runner.harness.worktree import forget
from flakewarden.checks.errors import BadInput

# A short name: the path of a Unix socket in a run's TMPDIR may have about 100 bytes.
_PREFIX = "fw-"
# Locked while the door lives. It names the checkout, and then each process that was started.
_JOURNAL = "flakewarden-door"
_WAIT_FOR_DEATH = 'read -r _ || exec "$@"'
_MOST_TO_WAIT_FOR = 5000  # files, which take about half a second to delete


class Scratch:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def start(
        self, command: str | Sequence[str], folder: Path, env: Mapping[str, str], log: Path
    ) -> Process:
        process = Process(command, folder, env, log, owner=str(self.folder))
        with (self.folder / _JOURNAL).open("a") as journal:
            journal.write(f"{process.identity}\n")
        return process


@contextmanager
def scratch_folder(root: Path, checkout: Checkout) -> Iterator[Scratch]:
    # A runner gives each job another temp root, so git's list may be all that leads to one.
    others = {*root.glob(f"{_PREFIX}*"), *(tree.parent.parent for tree in _worktrees(checkout))}
    for other in others:
        _clear_if_abandoned(other, fcntl.LOCK_NB)
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=root))
    with ExitStack() as stack:
        journal = stack.enter_context((folder / "starting").open("wb", buffering=0))
        fcntl.flock(journal, fcntl.LOCK_EX)
        journal.write(os.fsencode(checkout.root) + b"\0")
        (folder / "starting").rename(folder / _JOURNAL)  # nobody has seen it unlocked
        stack.enter_context(_watched(folder))
        stack.callback(_remove_soon, folder, journal)
        yield Scratch(folder)


@contextmanager
def _watched(folder: Path) -> Iterator[None]:
    python = sys.executable, "-I" if sys.flags.isolated else "-P"
    command = ["sh", "-c", _WAIT_FOR_DEATH, "sh", *python, "-m", __name__, str(folder)]
    with _start_apart(command, stdin=subprocess.PIPE) as watcher:
        try:
            yield
        finally:
            watcher.kill()


def _clear_if_abandoned(folder: Path, waiting: int) -> None:
    with suppress(OSError), ExitStack() as stack:
        if folder.lstat().st_uid != os.getuid():
            return
        journal = stack.enter_context((folder / _JOURNAL).open("rb"))
        fcntl.flock(journal, fcntl.LOCK_EX | waiting)
        root, _, started = journal.read().partition(b"\0")
        end_orphans(str(folder), started.decode().splitlines())
        checkout = Checkout(Path(os.fsdecode(root)))
        for tree in _worktrees(checkout):
            if tree.is_relative_to(folder):
                forget(checkout, tree)
        removal.remove_folder(folder / _JOURNAL)


def _worktrees(checkout: Checkout) -> list[Path]:
    try:
        lines = checkout.git("worktree", "list", "--porcelain").splitlines()
    except BadInput:  # the checkout is gone
        return []
    return [Path(line.partition(" ")[2]) for line in lines if line.startswith("worktree ")]


def _remove_soon(folder: Path, journal: IO[bytes]) -> None:
    """Removes the folder. If that would take long, a process which may outlive us does."""
    paths = (name for _, folders, files in os.walk(folder) for name in (*folders, *files))
    # The end of an Actions job ends its processes.
    if "GITHUB_ACTIONS" not in os.environ and any(islice(paths, _MOST_TO_WAIT_FOR, None)):
        with suppress(OSError):
            # It shares the journal's lock. Should it be killed, the folder is an abandoned one.
            command = [sys.executable, "-I", "-S", removal.__file__, str(folder / _JOURNAL)]
            remover = _start_apart(command, stdin=journal.fileno())
            threading.Thread(target=remover.wait, daemon=True).start()
            return
    removal.remove_folder(folder / _JOURNAL)


def _start_apart(command: Sequence[str], stdin: int) -> "subprocess.Popen[bytes]":
    """A process that holds none of our pipes, and that a signal to our group does not reach."""
    quiet = subprocess.DEVNULL
    return subprocess.Popen(
        command, stdin=stdin, stdout=quiet, stderr=quiet, start_new_session=True
    )


if __name__ == "__main__":
    _clear_if_abandoned(Path(sys.argv[1]), 0)
