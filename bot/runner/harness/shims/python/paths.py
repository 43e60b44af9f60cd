"""Paths that the project writes. Undone, a path stands for one that only this process has."""

from __future__ import annotations

import builtins
import io
import os
import pathlib
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .sites import ORDERS, PLAN, Shim, here
from .wrapping import wrap

_READS = ("stat", "lstat", "access", "listdir", "scandir", "readlink", "chdir")
_WRITES = ("mkdir", "rmdir", "remove", "unlink", "chmod", "utime", "truncate", "mkfifo")
_MOVES = ("rename", "replace", "link", "symlink")
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
# A path goes by one name in every run, though each run has these folders to itself.
_FOLDERS = {
    "$TMPDIR": os.environ["TMPDIR"],
    "$HOME": os.environ["HOME"],
    ".": PLAN["worktree"],
}
_NOT_SHARED = ("/dev/null", "/dev/std", "/dev/tty", "/proc/", PLAN["output"], PLAN["hooks"])
_UNDONE = [one[len("path ") :] for one in ORDERS["undo"] if one.startswith("path ")]
_private: dict[str, str] = {}
_moving = threading.local()


def _is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + os.sep)


def _name(whole: str) -> str:
    for name, folder in _FOLDERS.items():
        if _is_within(whole, folder):
            return name + whole[len(folder) :]
    return whole


def _private_copy(name: str, whole: str) -> str:
    if name not in _private:
        folder = pathlib.Path(PLAN["output"], f"private-{os.getpid()}-{len(_private)}")
        shared = pathlib.Path(whole)
        _private[name] = str(folder / shared.name)
        _moving.is_on = True
        with suppress(OSError):
            folder.mkdir()
            (shutil.copytree if shared.is_dir() else shutil.copy2)(shared, _private[name])
        _moving.is_on = False
    return _private[name]


def _placed(path: Any, writes: bool) -> Any:
    """Notes the path, and gives the one to use for it."""
    if not isinstance(path, (str, bytes, os.PathLike)) or getattr(_moving, "is_on", False):
        return path
    given = os.fsdecode(path)
    try:
        whole = os.path.abspath(given)  # noqa: PTH100
    except OSError:  # the working folder is gone
        return path
    if whole.startswith(_NOT_SHARED) or "__pycache__" in whole:
        return path
    name = _name(whole)
    if writes and name not in _FOLDERS and (site := here("path", name)):
        site.note({"path": given}, name=name[2:] if name.startswith("./") else name)
    for undone in _UNDONE:
        if _is_within(name, undone):
            below = name[len(undone) :]
            private = _private_copy(undone, whole[: len(whole) - len(below)]) + below
            return os.fsencode(private) if isinstance(path, bytes) else private
    return path


def _taking(count: int, writes: Callable[..., Any]) -> Callable[..., Any]:
    """A hook for a function whose first arguments are paths."""

    def call(real: Any, /, *arguments: Any, **options: Any) -> Any:
        if any(name.endswith("dir_fd") and fd is not None for name, fd in options.items()):
            return real(*arguments, **options)
        is_writing = bool(writes(*arguments[count:], **options))
        paths = [_placed(path, is_writing) for path in arguments[:count]]
        return real(*paths, *arguments[count:], **options)

    return call


def _opens_to_write(mode: Any = "r", *_: Any, **options: Any) -> bool:
    return not set(str(mode)).isdisjoint("wax+")


def _spawn(real: Any, child: Any, args: Any, *arguments: Any, **options: Any) -> None:
    if isinstance(args, (list, tuple)):
        args = [*args[:1], *(_placed(one, writes=False) for one in args[1:])]
    real(child, args, *arguments, **options)


def watch(shim: Shim) -> None:
    hooks = {
        **dict.fromkeys(_READS, _taking(1, lambda *_, **__: False)),
        **dict.fromkeys(_WRITES, _taking(1, lambda *_, **__: True)),
        **dict.fromkeys(_MOVES, _taking(2, lambda *_, **__: True)),
        "open": _taking(1, lambda flags=0, *_, **__: flags & _WRITING),
    }
    wrap(io, "open", _taking(1, _opens_to_write))
    vars(builtins)["open"] = io.open
    # Until Python 3.11, pathlib keeps the functions that it found when it was imported.
    accessor = getattr(pathlib, "_NormalAccessor", None)
    for name, hook in hooks.items():
        real = getattr(os, name)
        wrap(os, name, hook)
        for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            if real in able:
                able.add(getattr(os, name))
        if kept := getattr(accessor, name, None):
            setattr(accessor, name, getattr(os if kept is real else io, name, kept))
    wrap(subprocess.Popen, "__init__", _spawn)
    with suppress(ImportError):
        import sqlite3

        for module in (sqlite3, sys.modules["sqlite3.dbapi2"]):
            wrap(module, "connect", _connect)


def _connect(real: Any, /, database: Any, *arguments: Any, **options: Any) -> Any:
    is_path = database not in ("", ":memory:") and not options.get("uri")
    return real(_placed(database, writes=True) if is_path else database, *arguments, **options)
