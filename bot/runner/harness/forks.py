"""A framework that has loaded its tests once, and makes each run in a fork.

Its forks share one worktree, HOME and TMPDIR, which are put back between them to how loading left
them. What they show is a hint: they also share their seeds, and whatever loading has opened.
"""

import json
import os
import select
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from flakewarden.bot.runner.harness.leftovers import NOTES, remove_leftovers
from flakewarden.bot.runner.harness.processes import Cancelled, Process
from flakewarden.bot.runner.harness.removal import discard
from flakewarden.bot.runner.harness.run_dirs import RunDirs
from flakewarden.bot.runner.harness.scanning import Scanner, State
from flakewarden.bot.runner.harness.worktree import Worktree

_POLL_SECONDS = 0.05
_SECONDS_TO_DIE = 5
_FORK, _END = b"f", b"e"


class Forks:
    """One such process. `loading` says which trials it can run."""

    def __init__(
        self, scratch: Path, tree: Worktree, loading: object, stop: threading.Event
    ) -> None:
        self.tree, self.loading, self._stop, self._owned = tree, loading, stop, ExitStack()
        self.dirs = self._owned.enter_context(RunDirs(scratch))
        self._owned.callback(remove_leftovers, self.dirs.output)
        self.pipes = {name: str(self.dirs.folder / name) for name in ("orders", "answers")}
        self._orders, self._answers = map(self._open, self.pipes.values())
        self.is_ready = False

    def _open(self, pipe: str) -> int:
        os.mkfifo(pipe)
        descriptor = os.open(pipe, os.O_RDWR)  # so that neither side waits for the other to open it
        self._owned.callback(os.close, descriptor)
        return descriptor

    def close(self) -> None:
        """Ends the framework, and removes its world."""
        with self._owned:
            if self.is_ready:  # so that its parent waits for it, and no zombie is left to init
                os.write(self._orders, _END)
                self._process.wait(time.monotonic() + _SECONDS_TO_DIE, threading.Event())

    def load(self, process: Process, deadline: float) -> bool:
        """Whether the framework is ready by the deadline, or has made its run with no fork."""
        self._process = self._owned.enter_context(process)
        if not self._wait(lambda: time.monotonic() > deadline):
            return False
        if self.is_ready:
            process.spare_the_present()
            for record in self._records():
                _drop_the_times(record)
            self._written = {path: path.stat().st_size for path in self.dirs.output.iterdir()}
            self._in_tree, self._in_world = self.tree.changes(), self._world()
        return True

    def run(self, deadline: float, patience: float | None) -> bool:
        """Whether a fork that follows the present plan ends in time.

        With `patience`, no one test may take longer than that.
        """
        size, grown = 0, time.monotonic()

        def is_late() -> bool:
            nonlocal size, grown
            now, before = time.monotonic(), size
            size = sum(record.stat().st_size for record in self._records())
            grown = grown if size == before else now
            return now > deadline or (patience is not None and now - grown > patience)

        os.write(self._orders, _FORK)
        ended = self._wait(is_late)
        self._process.end_the_unspared()
        if not ended:
            latest = time.monotonic() + _SECONDS_TO_DIE
            self._wait(lambda: time.monotonic() > latest)
        return ended

    def _wait(self, is_late: Callable[[], bool]) -> bool:
        """Whether the framework has answered or exited in time."""
        self.is_ready = False
        while not select.select([self._answers], [], [], _POLL_SECONDS)[0]:
            if self._stop.is_set():
                raise Cancelled
            if self._process.exit_code is not None:
                return True
            if is_late():
                return False
        self.is_ready = bool(os.read(self._answers, 1))
        return True

    def put_back(self) -> bool:
        """Undoes what the last fork did to files. False if the framework has to load anew.

        That is so where a fork changed a file that loading made, since it may be open.
        """
        if not self.is_ready or self._process.exit_code is not None:
            return False
        in_tree, in_world = self.tree.changes(), self._world()
        if not (
            self._in_tree.items() <= in_tree.items() and self._in_world.items() <= in_world.items()
        ):
            return False
        if in_tree != self._in_tree:
            self.tree.restore(but=self._in_tree)
        for path in sorted(in_world.keys() - self._in_world.keys(), reverse=True):
            discard(path)
        remove_leftovers(self.dirs.output, self._written.get(self.dirs.output / NOTES, 0))
        for path in self.dirs.output.iterdir():
            if path in self._written:
                os.truncate(path, self._written[path])
            else:
                discard(path)
        return True

    def _records(self) -> list[Path]:
        return list(self.dirs.output.glob("*.jsonl"))

    def _world(self) -> dict[Path, State]:
        folders = filter(Path.is_dir, set(map(Path, self.dirs.variables.values())))
        return {
            folder / path: state
            for folder in folders
            for listing in Scanner(folder).scan().values()
            for path, state in listing.items()
        }


def _drop_the_times(record: Path) -> None:
    """Else the wait for a later fork would read as the time that the last file took to load."""
    rows = record.read_bytes().splitlines(keepends=True)
    record.write_bytes(b"".join(r for r in rows if not {"start", "done"} & json.loads(r).keys()))
