"""Shows a long series of runs on standard error: a bar in a terminal, a line at times in a log."""

import sys
import time
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from flakewarden.bot.runner.checkout import Checkout

_LOG_SECONDS = 15
_OUTPUT_LINES = 15


def last_lines(output: str) -> str:
    return "\n".join(output.strip().splitlines()[-_OUTPUT_LINES:])


def commit_to_run(checkout: Checkout, revision: str) -> str:
    if revision == "HEAD" and checkout.git("status", "--porcelain", "--untracked-files=no"):
        print("Only what is committed runs, and this checkout has changes.", file=sys.stderr)
    return checkout.require(revision)


class RunProgress:
    def __init__(self, title: str, *, in_seconds: bool = False) -> None:
        """`in_seconds` says that the work is counted in seconds of a budget, and not in runs."""
        self._title, self._in_seconds = title, in_seconds
        self._console = Console(stderr=True)
        self._bar = Progress(
            BarColumn(bar_width=20),
            TextColumn("{task.description}", markup=False),
            console=self._console,
            auto_refresh=False,  # a thread that redraws would load the runs
            transient=True,
        )
        self._task = self._bar.add_task(title, total=None)
        self._started = 0.0
        self._logged: float | None = None

    def __enter__(self) -> "RunProgress":
        if self._console.is_terminal:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._console.is_terminal:
            self._bar.stop()

    def say(self, line: str) -> None:
        self._console.print(line, markup=False, highlight=False, emoji=False, soft_wrap=True)

    def show(self, done: int, total: int, note: str) -> None:
        now, line = time.monotonic(), f"{self._title}: {note}"
        if done:
            pace = 1 if self._in_seconds else (now - self._started) / done
            line += f", {timedelta(seconds=round(pace * max(total - done, 0)))} left"
        else:
            self._started = now
        if self._console.is_terminal:
            self._bar.update(
                self._task, description=line, completed=done, total=total, refresh=True
            )
        elif done and (self._logged is None or now - self._logged >= _LOG_SECONDS):
            self._logged = now
            self.say(line)
