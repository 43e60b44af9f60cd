"""Watches files: all in the run's own folders, and elsewhere those that it is seen to change."""

# These functions are bound now, since a test may replace those that Path would look up.
# ruff: noqa: PTH101, PTH102, PTH106, PTH108, PTH115, PTH118, PTH119, PTH120, PTH211

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from io import FileIO
from os import chmod, lstat, mkdir, readlink, rmdir, scandir, symlink, unlink, utime
from os.path import basename, dirname, join, realpath
from stat import S_IMODE, S_ISDIR, S_ISLNK, S_ISREG
from typing import Any

from .places import NOISE, PROCESS, Place, root
from .project import Project
from .values import ABSENT
from .watches import Difference, Keyed, keys_and_values

_SKIPPED = frozenset(
    (".git", "__pycache__", ".pytest_cache", ".hypothesis", "node_modules", "site-packages")
)
_PRIVATE = {"HOME": "~", "TMPDIR": "$TMPDIR"}
_NOT_FILES = ("/proc/", "/sys/")
_MOST_ENTRIES, _LARGEST = 50_000, 100_000_000
_WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT
# For each audit event, where its arguments have a path that it changes, and that path's folder.
_EVENTS: dict[str, tuple[tuple[int, int | None], ...]] = {
    "open": ((0, None),),
    "os.mkdir": ((0, 2),),
    "os.remove": ((0, 1),),
    "os.rmdir": ((0, 1),),
    "os.rename": ((0, 2), (1, 3)),
    "os.link": ((1, 3),),
    "os.symlink": ((1, 2),),
    "os.chmod": ((0, 2),),
    "os.truncate": ((0, None),),
    "sqlite3.connect": ((0, None),),
}
_THROUGH_LINKS = ("open", "os.chmod", "os.truncate", "sqlite3.connect")


def _signature(path: str) -> Any:
    try:
        status = lstat(path)
    except OSError:
        return ABSENT
    if S_ISREG(status.st_mode) or S_ISLNK(status.st_mode):
        return status.st_mode, status.st_size, status.st_mtime_ns
    return status.st_mode, 0, 0


def _entries(folder: str) -> Iterator[str]:
    """All that is below it, each folder before what it holds."""
    try:
        with scandir(folder) as found:
            entries = sorted((entry.name, entry.is_dir(follow_symlinks=False)) for entry in found)
    except OSError:
        return
    for name, is_folder in entries:
        if name not in _SKIPPED and not name.startswith(".coverage"):
            yield join(folder, name)
            if is_folder:
                yield from _entries(join(folder, name))


def _remove(path: str) -> None:
    if not S_ISDIR(lstat(path).st_mode):
        return unlink(path)
    with scandir(path) as found:
        for name in [entry.name for entry in found]:
            _remove(join(path, name))
    return rmdir(path)


class Files(Keyed):
    """Its keys are paths. It keeps the content only of those that it has been told to undo."""

    def __init__(self, project: Project, output: str, to_undo: Sequence[str]) -> None:
        folders = {project.root: "", **{os.environ.get(v): f"{n}/" for v, n in _PRIVATE.items()}}
        self._folders = {realpath(path): name for path, name in folders.items() if path}
        self._output, self._to_undo, self._temporary = output, to_undo, project.temporary
        self._elsewhere: dict[str, Any] = {}  # as each was before the run first touched it
        self._contents: dict[str, Any] = {}
        super().__init__(root("", "", PROCESS))
        self._keep(self.before[0])

    def _name(self, path: str) -> str:
        for folder, name in self._folders.items():
            if f"{path}/".startswith(f"{folder}/"):
                return (name + self._lasting(path)[len(folder) + 1 :]) or "."
        return path

    def _lasting(self, path: str) -> str:
        """With no random part, so that it means the same file in another run."""
        above, _, name = path.rpartition("/")
        if not (self._temporary and above) or path in self._folders:
            return path
        return f"{self._lasting(above)}/{self._temporary.get(path, name)}"

    def _real(self, lasting: str) -> str:
        for path in reversed([*self._temporary]) if "<" in lasting else ():
            if f"{lasting}/".startswith(f"{(start := self._lasting(path))}/"):
                return path + lasting[len(start) :]
        return lasting

    def hear(self, event: str, arguments: Any) -> None:
        if event == "open" and not arguments[2] & _WRITES:
            return
        for path_at, folder_at in _EVENTS[event]:
            with suppress(Exception):  # which would become the test's own
                path = os.fsdecode(arguments[path_at])
                if folder_at and (arguments[folder_at] or -1) >= 0:
                    path = join(readlink(f"/proc/self/fd/{arguments[folder_at]}"), path)
                path = path.rstrip("/")
                whole = join(realpath(dirname(path)), basename(path))
                self._note(realpath(path) if event in _THROUGH_LINKS else whole)

    def _note(self, path: str) -> None:
        is_ours = path.startswith((self._output, *_NOT_FILES)) or "/__pycache__" in path
        if self._name(path) == path and not is_ours and path not in self._elsewhere:
            self._elsewhere[path] = signature = _signature(path)
            if signature is not ABSENT:
                self.before[0].append(path)
                self.before[1].append(signature)
                self._keep([path])

    def _keep(self, paths: Sequence[str]) -> None:
        wanted = [one[len("file") : -1] for one in self._to_undo if one.startswith("file")]
        for path in paths if wanted else ():
            name = self._name(path)
            if any(f"{name}/".startswith(f"{one}/") for one in wanted):
                with suppress(OSError):
                    status = lstat(path)
                    if S_ISLNK(status.st_mode):
                        self._contents[path] = readlink(path)
                    elif S_ISREG(status.st_mode) and status.st_size <= _LARGEST:
                        with FileIO(path) as file:
                            self._contents[path] = file.readall()

    def read(self) -> Any:
        paths = [*self._elsewhere]
        for folder in self._folders:
            paths += [path for _, path in zip(range(_MOST_ENTRIES), _entries(folder))]  # noqa: B905
        found = {path: _signature(path) for path in paths}
        return keys_and_values({path: one for path, one in found.items() if one is not ABSENT})

    def accept(self, earlier: Any) -> list[Place]:
        was = self.before
        super().accept(earlier)
        if self.before is not was:
            known = dict(zip(*was))  # noqa: B905 (Python 3.8)
            self._keep([path for path, one in zip(*self.before) if known.get(path) != one])  # noqa: B905
        return []

    def place_of(self, key: Any, value: Any, number: int) -> Place:
        signature = _signature(key) if value is ABSENT else value
        what = "folder" if signature is not ABSENT and S_ISDIR(signature[0]) else "file"
        name = self._name(key)
        rank = NOISE if name.endswith(".log") else PROCESS
        return root(name, "file", rank, what=what, subject=name)

    def differences(self) -> list[Difference]:
        """A folder that has come or gone stands for all in it. A new one's files are its parts."""
        found = {one.key: one for one in super().differences()}
        whole = {path for path, one in found.items() if ABSENT in (one.before, one.after)}
        kept = []
        for path, one in found.items():
            top = path
            while dirname(top) in whole:
                top = dirname(top)
            is_new = found[top].before is ABSENT
            if is_new and self._name(top).startswith("$TMPDIR/pytest-of-"):
                continue  # pytest's own, which it has yet to use again
            if top != path:
                one.place.origin = one.place.origin._replace(within=found[top].place.id)
            if top == path or (is_new and not S_ISDIR(one.after[0])):
                kept.append(one)
        return kept

    def covers(self, wanted: str) -> bool:
        return wanted.startswith("file")

    def near(self, wanted: str, looked: Any) -> list[Difference]:
        name = wanted[len("file") : -1]
        named = (f"{at}/{name[len(n) :]}" for at, n in self._folders.items() if name.startswith(n))
        path = name if name.startswith("/") else self._real([*named][-1])
        if path == name and path not in self._elsewhere:
            return []
        keys, values = self.before
        before, after = values[keys.index(path)] if path in keys else ABSENT, _signature(path)
        place = self.place_of(path, before, 0)
        return [] if before == after else [Difference(self, place, before, after, path)]

    def put(self, key: Any, value: Any) -> None:
        if value is ABSENT:
            return _remove(key)
        for path, (mode, _, changed) in sorted(zip(*self.before)):  # noqa: B905 (Python 3.8)
            if path == key or (path.startswith(f"{key}/") and _signature(path) is ABSENT):
                self._restore(path, mode, changed)
        return None

    def _restore(self, path: str, mode: int, changed: int) -> None:
        if not S_ISDIR(mode) and path not in self._contents:
            return
        now = _signature(path)
        if now is not ABSENT and (S_ISLNK(mode) or now[0] ^ mode != S_IMODE(now[0] ^ mode)):
            _remove(path)
            now = ABSENT
        if S_ISLNK(mode):
            symlink(self._contents[path], path)
            return
        if now is not ABSENT:
            chmod(path, S_IMODE(mode) | 0o600)
        if S_ISREG(mode):
            with FileIO(path, "w") as file:
                file.write(self._contents[path])
            utime(path, ns=(changed, changed))
        elif now is ABSENT:
            mkdir(path)
        chmod(path, S_IMODE(mode))

    def shown(self, state: Any) -> str | None:
        return None


class _Ear:
    """Passes audit events on. There is only one, since a hook cannot be removed."""

    def __init__(self) -> None:
        self._files: Files | None = None
        self._is_installed = False

    def lend(self, files: Files | None) -> None:
        self._files = files
        if not self._is_installed:
            self._is_installed = True
            sys.addaudithook(self._hear)

    def _hear(self, event: str, arguments: Any) -> None:
        if event in _EVENTS and self._files:
            self._files.hear(event, arguments)


EAR = _Ear()
