"""Where runs live: the door's scratch folder, its lock, and each run's HOME and TMPDIR."""

import os
import pwd
import re
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from flakewarden.bot.runner.harness.processes import Cancelled
from flakewarden.bot.runner.harness.removal import discard
from flakewarden.checks.attempts.conditions import is_reserved
from flakewarden.checks.errors import BadInput

WAITING = "Waiting for another reproduction on this host"
# Not in TMPDIR, which differs between the users and the runners of one host.
_LOCK = "/tmp/flakewarden-door.lock"
_RUNNER_TOKEN = re.compile(r"(GH|GITHUB|ACTIONS|INPUT|FLAKEWARDEN)_.*(TOKEN|SECRET|KEY|PAT)")
# These let a process speak for the job: its services, and the files that steer its later steps.
_RUNNER_CHANNEL = re.compile(r"ACTIONS_.*|GITHUB_(ENV|PATH|OUTPUT|STATE|STEP_SUMMARY)")
_SHORTEST_TOKEN = 16


def temp_root(repository: Path) -> Path:
    root = Path(os.environ.get("TMPDIR") or tempfile.gettempdir()).resolve()
    homes = [Path(os.environ.get("HOME") or "/")]
    with suppress(KeyError):  # a container's user may have no entry
        homes.append(Path(pwd.getpwuid(os.getuid()).pw_dir))
    for refused, what in (
        (root == Path("/"), "the root of the file system"),
        (root in [home.resolve() for home in homes], "the home folder"),
        (root.is_relative_to(repository.resolve()), "in the repository"),
        (not root.is_dir() or not os.access(root, os.W_OK), "not a folder that can be written"),
    ):
        if refused:
            raise BadInput(f"the temp root {root} is {what}: set TMPDIR to a scratch folder")
    return root


@contextmanager
def host_lock(stop: threading.Event, say: Callable[[str], None]) -> Iterator[None]:
    """Holds the lock that lets one door run at a time.

    Two doors at once would load each other's runs, and share their ports.
    """
    lock = FileLock(os.environ.get("FLAKEWARDEN_LOCK") or _LOCK, mode=0o666)
    waiting = False
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.2 if waiting else 0)
        except Timeout:
            if stop.is_set():
                raise Cancelled from None
            if not waiting:
                say(f"{WAITING} (it holds {lock.lock_file}).")
            waiting = True
        except OSError as error:
            raise BadInput(
                f"cannot lock {lock.lock_file} ({error.strerror}): "
                "set FLAKEWARDEN_LOCK to a file that can be written"
            ) from error
    try:
        yield
    finally:
        lock.release()


def inherited(environ: Mapping[str, str]) -> dict[str, str]:
    """The caller's environment without what is reserved, or a runner's token under any name."""
    tokens = {name: value for name, value in environ.items() if _RUNNER_TOKEN.fullmatch(name)}
    secrets = [value for value in tokens.values() if len(value) >= _SHORTEST_TOKEN]
    return {
        name: value
        for name, value in environ.items()
        if not (is_reserved(name) or name in tokens or _RUNNER_CHANNEL.fullmatch(name))
        and not any(secret in value for secret in secrets)
    }


class RunDirs:
    """A private folder for one run. As a block, it removes the folder at the end."""

    def __init__(self, scratch: Path) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="", dir=scratch))
        self.output = self._make("out")
        temp = str(self._make("tmp"))
        self.variables = {
            "HOME": str(self._make("home")),
            "TMPDIR": temp,
            "TMP": temp,
            "TEMP": temp,
        }

    def _make(self, name: str) -> Path:
        path = self.folder / name
        path.mkdir()
        if path.resolve() != path:
            raise BadInput(f"{path} resolves outside the run's own folder, to {path.resolve()}")
        return path

    def __enter__(self) -> "RunDirs":
        return self

    def __exit__(self, *_: object) -> None:
        discard(self.folder)
