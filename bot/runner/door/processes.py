"""Starts commands so that everything they start can be ended again."""

import os
import signal
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

_MARK = "FLAKEWARDEN_PROCESS"
_POLL_SECONDS = 0.05
# It ends by itself if the door is killed outright.
_BUSY_LOOP = "import os\ndoor = os.getppid()\nwhile os.getppid() == door: sum(range(100_000))"


class Cancelled(Exception):
    """The caller's `stop` was set."""


@contextmanager
def stop_on_signals() -> Iterator[threading.Event]:
    """Ctrl-C, SIGTERM and a hang-up set the event, so that the door can record and clean up."""
    stop = threading.Event()
    with ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                stack.callback(signal.signal, number, signal.signal(number, lambda *_: stop.set()))
        yield stop


class Process:
    """A command and all its descendants. Leaving the block kills whatever is left of them."""

    def __init__(
        self, command: str | Sequence[str], folder: Path, env: Mapping[str, str], log: Path
    ) -> None:
        self._mark = uuid.uuid4().hex
        self._older = set(psutil.pids())
        with log.open("ab") as output:
            self._child = subprocess.Popen(
                command,
                shell=isinstance(command, str),
                cwd=folder,
                env={**env, _MARK: self._mark},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        # Popen.wait polls when it is given a time-out, which would add to every run.
        self._waiter = threading.Thread(target=self._child.wait, daemon=True)
        self._waiter.start()

    @property
    def exit_code(self) -> int | None:
        return self._child.returncode

    def wait(self, deadline: float, stop: threading.Event) -> bool:
        """False if it is still running at the deadline, which is a `time.monotonic` reading."""
        while self._waiter.is_alive() and time.monotonic() < deadline:
            if stop.is_set():
                raise Cancelled
            self._waiter.join(_POLL_SECONDS)
        return not self._waiter.is_alive()

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        descendants = []
        if self._waiter.is_alive():
            with suppress(psutil.Error):
                descendants = psutil.Process(self._child.pid).children(recursive=True)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._child.pid, signal.SIGKILL)
        for process in (*descendants, *self._daemons()):
            with suppress(psutil.Error):
                process.kill()
        self._waiter.join()

    def _daemons(self) -> Iterator[psutil.Process]:
        """One that left both its group and its parent still has our mark in its environment."""
        for pid in set(psutil.pids()) - self._older:
            with suppress(psutil.Error, OSError):
                if (process := psutil.Process(pid)).environ().get(_MARK) == self._mark:
                    yield process


@contextmanager
def busy_loops(count: int, folder: Path) -> Iterator[None]:
    command = [sys.executable, "-I", "-S", "-c", _BUSY_LOOP]
    with ExitStack() as stack:
        for _ in range(count):
            stack.enter_context(Process(command, folder, {}, Path(os.devnull)))
        yield
