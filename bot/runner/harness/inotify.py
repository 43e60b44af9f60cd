"""Linux's notices of what happens to files, as inotify(7) describes them."""

import ctypes
import errno
import os
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

MODIFY, ATTRIB, CLOSE_WRITE, OPEN = 0x2, 0x4, 0x8, 0x20
MOVE, CREATE, DELETE = 0xC0, 0x100, 0x200
OVERFLOW, DONT_FOLLOW, ONESHOT = 0x4000, 0x2000000, 0x80000000
_ENDED = 0x8000  # IN_IGNORED

_EVENT = struct.Struct("iIII")  # the watch, the mask, a cookie, and the length of the name
_LIMITS = Path("/proc/sys/fs/inotify")
_LIBC = ctypes.CDLL(None, use_errno=True)


class Inotify:
    """One queue of notices. Raises OSError where the system has none to spare.

    The limits are the user's, and a test may watch files too. So all of ours take at most half.
    """

    _open: ClassVar[set["Inotify"]] = set()

    def __init__(self) -> None:
        if len(self._open) >= _half_of("max_user_instances"):
            raise OSError(errno.EMFILE, "no inotify queue to spare")
        self._most_watches = _half_of("max_user_watches")
        self._watches: set[int] = set()
        self._descriptor = _checked(_LIBC.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))
        self._open.add(self)

    def watch(self, path: str, mask: int) -> int:
        """The watch's number, which is the same for as long as the path leads to one inode."""
        number = _checked(_LIBC.inotify_add_watch(self._descriptor, os.fsencode(path), mask))
        self._watches.add(number)
        if sum(len(one._watches) for one in [*self._open]) > self._most_watches:
            raise OSError(errno.ENOSPC, "no inotify watch to spare")
        return number

    def events(self) -> Iterator[tuple[int, int, str]]:
        """The watch, the mask and the entry's name of each that has come since the last call."""
        with suppress(BlockingIOError):
            while data := os.read(self._descriptor, 2**16):
                start = 0
                while start < len(data):
                    number, mask, _, length = _EVENT.unpack_from(data, start)
                    start += _EVENT.size + length
                    if mask & _ENDED:
                        self._watches.discard(number)
                    yield number, mask, os.fsdecode(data[start - length : start].rstrip(b"\0"))

    def close(self) -> None:
        self._open.remove(self)
        os.close(self._descriptor)


def _half_of(limit: str) -> int:
    """Raises OSError on any system but Linux."""
    return int((_LIMITS / limit).read_text()) // 2


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(number := ctypes.get_errno(), os.strerror(number))
    return result
