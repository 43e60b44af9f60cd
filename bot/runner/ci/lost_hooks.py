"""Notices a framework that a script starts without our hook, by replacing the variable with it.

Such a step leaves nothing behind, and another step's record would make the run look whole. Only
its process shows it, so the command's processes are looked at while it runs.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from flakewarden.bot.runner.frameworks.base import RECORDS_FOLDER
from flakewarden.bot.runner.frameworks.commands import framework_running_as

_POLL_SECONDS = 0.04  # no framework starts and ends within that


@contextmanager
def watching(folder: Path) -> Iterator[dict[str, str]]:
    """Gives the variable that was replaced, by the framework's name, filled in as they are seen."""
    ended, steps = threading.Event(), Steps(folder)

    def watch() -> None:
        while not ended.wait(_POLL_SECONDS):
            steps.look()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield steps.lost
    finally:
        ended.set()
        watcher.join()


class Steps:
    """Our descendants, down to the frameworks. What those start is their tests' business."""

    def __init__(self, folder: Path) -> None:
        self.lost: dict[str, str] = {}
        self._folder = folder
        self._seen: set[int] = set()
        self._followed = {os.getpid()}

    def look(self) -> None:
        import psutil  # by now the command has started

        # Process.children would read every process of the machine each time.
        alive, parents = set(psutil.pids()), {}
        for pid in alive - self._seen:
            with suppress(psutil.Error, OSError):
                parents[pid] = psutil.Process(pid).ppid()
        self._seen = alive
        waiting = list(self._followed & alive)
        self._followed = set()
        for pid in waiting:
            # Each again and again, since a shell may become a framework.
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if pid != os.getpid() and (framework := framework_running_as(process.cmdline())):
                    env = process.environ()
                    # A hook takes this variable away, so no test hands it on.
                    is_a_step = self._folder.name in env.get(RECORDS_FOLDER, "")
                    if is_a_step and (variable := framework.lost_hook(env, self._folder)):
                        self.lost[framework.name] = variable
                    if env:  # or it is only now being started
                        continue
            self._followed.add(pid)
            waiting += [new for new, at in parents.items() if at == pid and new not in waiting]
