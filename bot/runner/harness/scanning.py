"""The state of all that a run may have changed below a folder."""

import hashlib
import os
import stat
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

from flakewarden.bot.runner.harness import inotify

# A folder's mode. A file's mode, size, change time, and a sign of writes that change no time.
State = tuple[int, ...]
Listing = Mapping[str, State]  # by path
Snapshot = dict[str, Listing]  # by folder: "" or "a/b/"
_Folder = tuple[str, int]  # with its inode, since another may be moved into its place

COMPILED = "__pycache__"  # it only saves time
_ENTRIES = inotify.CREATE | inotify.DELETE | inotify.MOVE
_OF_A_FOLDER = _ENTRIES | inotify.ATTRIB | inotify.CLOSE_WRITE | inotify.DONT_FOLLOW
# A folder's watch hears nothing of a hard link from elsewhere, so each file has its own.
# No watch hears of a write to mapped memory, so to be opened is enough.
_OF_A_FILE = inotify.OPEN | inotify.MODIFY | inotify.ATTRIB | inotify.ONESHOT | inotify.DONT_FOLLOW


class Scanner:
    """Reads every folder, but for the quiet ones: those that nothing has touched since `begin`.

    A folder that was touched once is read ever after, since a process may keep its files open.
    Without inotify, or once a notice may have been lost, none is quiet.
    """

    def __init__(self, root: Path) -> None:
        self._root = root
        self._inotify: inotify.Inotify | None = None
        self._quiet: dict[_Folder, tuple[Listing, list[_Folder]]] = {}
        self._watched: dict[int, _Folder] = {}
        # How often each file was open for writing, by its folder's watch and its name.
        self._writings = Counter[tuple[int, str]]()

    def begin(self) -> Snapshot:
        """The first scan, which leaves nothing out. No process may have a file open."""
        with suppress(OSError):
            self._inotify = inotify.Inotify()
        was_watching, found = bool(self._inotify), self._walk(None)
        return self._walk(None) if was_watching and not self._inotify else found

    def close(self) -> None:
        if self._inotify:
            self._inotify.close()
        self._inotify, self._quiet, self._watched = None, {}, {}

    def scan(self, known: Container[str] = ()) -> Snapshot:
        """It does not look into installed packages, apart from the `known` folders."""
        self._listen()
        return self._walk(known)

    def states(self, paths: Iterable[str]) -> Listing:
        self._listen()
        found = {}
        for path in paths:
            watch = self._watch(f"{self._root}/{folder_of(path)}", _OF_A_FOLDER)
            found[path] = self._state(path, (self._root / path).lstat(), watch)
        return found

    def _listen(self) -> None:
        for watch, mask, name in self._inotify.events() if self._inotify else ():
            if mask & inotify.OVERFLOW:
                self.close()
                return
            if watch in self._watched:
                self._quiet.pop(self._watched[watch], None)
            if mask & inotify.CLOSE_WRITE:
                self._writings[watch, name] += 1

    def _watch(self, path: str, mask: int) -> int:
        try:
            return self._inotify.watch(path, mask) if self._inotify else 0
        except OSError:
            self.close()
            return 0

    def _walk(self, known: Container[str] | None) -> Snapshot:
        found: Snapshot = {}
        folders = [("", self._root.lstat().st_ino)]
        for folder in folders:
            found[folder[0]], inside = self._quiet.get(folder) or self._read(folder, known)
            folders += inside
        return found

    def _read(self, folder: _Folder, known: Container[str] | None) -> tuple[Listing, list[_Folder]]:
        """A folder's entries, and those of them to look into."""
        prefix, inside = folder[0], []
        listing = {} if prefix else {"": _opened_up(self._root, self._root.lstat().st_mode)}
        watches = [self._watch(f"{self._root}/{prefix}", _OF_A_FOLDER)]
        with os.scandir(f"{self._root}/{prefix}") as entries:
            for entry in entries:
                if entry.name == COMPILED:
                    continue
                path, status = prefix + entry.name, entry.stat(follow_symlinks=False)
                if stat.S_ISDIR(status.st_mode):
                    listing[path] = _opened_up(entry, status.st_mode)
                    if known is None or f"{path}/" in known or not _is_installed(Path(entry)):
                        inside.append((f"{path}/", status.st_ino))
                elif stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                    listing[path] = self._state(path, status, watches[0])
                    if known is None:
                        watches.append(self._watch(entry.path, _OF_A_FILE))
                else:
                    Path(entry).unlink()  # a socket or a pipe, whose owner has been ended
        if known is None and self._inotify:
            self._watched |= dict.fromkeys(watches, folder)
            self._quiet[folder] = listing, inside
        return listing, inside

    def _state(self, path: str, status: os.stat_result, watch: int) -> State:
        if stat.S_ISDIR(status.st_mode):
            return (status.st_mode,)
        # On tmpfs, a write to mapped memory changes no time.
        writes = 0
        if self._inotify:
            writes = self._writings.get((watch, path.rpartition("/")[2]), 0)
        elif stat.S_ISREG(status.st_mode) and _is_tmpfs(status.st_dev):
            with suppress(PermissionError), (self._root / path).open("rb") as file:
                writes = int.from_bytes(hashlib.file_digest(file, "sha256").digest())
        return status.st_mode, status.st_size, status.st_ctime_ns, writes


def folder_of(path: str) -> str:
    return path[: path.rfind("/") + 1]


def differences(before: Snapshot, now: Snapshot) -> dict[str, State]:
    """The present state of each path that is not as it was. Empty for one that is gone."""
    found: dict[str, State] = {}
    for folder in before.keys() | now.keys():
        old, new = before.get(folder, {}), now.get(folder, {})
        if old is not new and old != new:
            found |= dict.fromkeys(old.keys() - new.keys(), ()) | dict(new.items() - old.items())
    return found


def _opened_up(folder: os.PathLike[str], mode: int) -> State:
    """A folder's state. It can then be read and emptied."""
    if mode & stat.S_IRWXU != stat.S_IRWXU:
        Path(folder).chmod(mode | stat.S_IRWXU)
    return (mode,)


@cache
def _is_tmpfs(device: int) -> bool:
    for mount in psutil.disk_partitions(all=True):
        with suppress(OSError):
            if mount.fstype == "tmpfs" and Path(mount.mountpoint).stat().st_dev == device:
                return True
    return False


def _is_installed(folder: Path) -> bool:
    """Whether it is a package, an environment or a repository, which cost too much to copy."""
    is_package = folder.parent.name == "node_modules"
    return is_package or folder.name == ".git" or (folder / "pyvenv.cfg").exists()
