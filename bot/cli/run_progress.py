"""Shows a long series of runs on standard error: a bar in a terminal, a line at times in a log."""

import time
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from checks.attempts import Run
from checks.attempts.model import count_runs

_LOG_SECONDS = 15


class RunProgress:
    def __init__(self, title: str) -> None:
        self._title = title
        self._console = Console(stderr=True)
        self._bar = Progress(
            BarColumn(bar_width=20),
            TextColumn("{task.description}", markup=False),
            console=self._console,
            auto_refresh=False,  # a thread that redraws would load the runs
            transient=True,
        )
        self._task = self._bar.add_task(title, total=None)
        self._started = self._logged = 0.0

    def __enter__(self) -> "RunProgress":
        if self._console.is_terminal:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._console.is_terminal:
            self._bar.stop()

    def say(self, line: str) -> None:
        self._console.print(line, markup=False, highlight=False, emoji=False, soft_wrap=True)

    def show(self, runs: list[Run], planned: int) -> None:
        now, done, total = time.monotonic(), len(runs), 2 * planned
        line = f"{self._title}: {done}/{total} runs"
        if done:
            left = timedelta(seconds=round((now - self._started) / done * (total - done)))
            line += f", parent failed {count_runs(runs)['parent'].failed}, {left} left"
        else:
            self._started = now
        if self._console.is_terminal:
            self._bar.update(
                self._task, description=line, completed=done, total=total, refresh=True
            )
        elif done == 1 or (done and now - self._logged >= _LOG_SECONDS):
            self._logged = now
            self.say(line)
