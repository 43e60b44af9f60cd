"""Starts commands so that everything they start can be ended again."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from flakewarden.bot.runner.harness.marks import Mark

_SECONDS_TO_DIE = 5
_POLL_SECONDS = 0.05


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
        self,
        command: str | Sequence[str],
        folder: Path,
        env: Mapping[str, str],
        log: Path,
        *,
        owner: str,
    ) -> None:
        self._mark = Mark.new(owner)
        self._folder = folder
        self._older = set(psutil.pids())
        with log.open("ab") as output, self._mark.passed_on() as variables:
            self._child = subprocess.Popen(
                command,
                shell=isinstance(command, str),
                cwd=folder,
                env={**env, **variables},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        self.identity = _identity(psutil.Process(self._child.pid))
        # Popen.wait polls when it is given a time-out, which would add to every run.
        self._waiter = threading.Thread(target=self._child.wait, daemon=True)
        self._waiter.start()

    @property
    def exit_code(self) -> int | None:
        return self._child.returncode

    def wait(self, deadline: float, stop: threading.Event) -> bool:
        """Whether it ended before the deadline, which is a `time.monotonic` reading."""
        while self._waiter.is_alive() and time.monotonic() < deadline:
            if stop.is_set():
                raise Cancelled
            self._waiter.join(_POLL_SECONDS)
        return not self._waiter.is_alive()

    def spare_the_present(self) -> None:
        self._spared = set(psutil.pids())

    def end_the_unspared(self) -> None:
        """Kills what the command has started since `spare_the_present`."""
        _end([*_strays(set(psutil.pids()) - self._spared, self._mark, self._folder)], [])

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        running = []
        if self._waiter.is_alive():
            with suppress(psutil.Error):
                running.append(psutil.Process(self._child.pid))
        newer = set(psutil.pids()) - self._older
        _end([*running, *_strays(newer, self._mark, self._folder)], [self._child.pid])
        self._waiter.join()


def end_orphans(owner: str, identities: Collection[str]) -> None:
    """Kills what a door that died has left running. `identities` are those of its commands."""
    leaders = []
    for identity in identities:
        with suppress(psutil.Error, ValueError):
            # The id may have gone to another process since.
            if _identity(leader := psutil.Process(int(identity.split()[0]))) == identity:
                leaders.append(leader)
    strays = _strays(psutil.pids(), Mark(owner), Path(owner))
    _end([*leaders, *strays], [leader.pid for leader in leaders])


def _identity(process: psutil.Process) -> str:
    return f"{process.pid} {process.create_time()}"


def _strays(pids: Iterable[int], mark: Mark, folder: Path) -> Iterator[psutil.Process]:
    """The command's processes that are no longer below it.

    One that left both its group and its parent still has our mark, or works in our folder.
    """
    for pid in pids:
        with suppress(psutil.Error, OSError):
            is_ours = mark.is_in_environment(process := psutil.Process(pid))
            if is_ours is None:
                is_ours = mark.is_in_limits(process) or _is_orphan_in(folder.resolve(), process)
            if is_ours:
                yield process


def _is_orphan_in(folder: Path, process: psutil.Process) -> bool:
    """Whether the process is an orphan that a run left in the folder.

    Not a person's shell, nor the door's own git, nor the child of a set-up's service.
    """
    if not Path(process.cwd()).is_relative_to(folder) or process.terminal():
        return False
    with suppress(psutil.AccessDenied):  # as for init
        if (parent := process.parent()) and Path(parent.cwd()).is_relative_to(folder):
            return False
    return process.ppid() != os.getpid()


def _end(processes: Sequence[psutil.Process], groups: Iterable[int]) -> None:
    """Kills the processes and their descendants.

    Those are listed first, since a kill cuts the way to them.
    """
    doomed = set(processes)
    for process in processes:
        with suppress(psutil.Error):
            doomed.update(process.children(recursive=True))
    for group in groups:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, signal.SIGKILL)
    for process in doomed:
        with suppress(psutil.Error):
            process.kill()
    # Until it has died, a process holds its ports and locks against the next run.
    deadline = time.monotonic() + _SECONDS_TO_DIE
    for process in doomed:
        with suppress(psutil.Error):
            while process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                time.sleep(0.001)
