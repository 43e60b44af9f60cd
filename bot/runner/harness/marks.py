"""The marks by which a command's processes are known once they have left it.

One is a variable. A daemon may clear its environment, or write its title over it, so on Linux
another is the value of RLIMIT_LOCKS, which is inherited and which the kernel does not enforce.
"""

import os
import secrets
import sys
import threading
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

import psutil

_VARIABLE = "FLAKEWARDEN_PROCESS"
_COMMANDS = 2**30
_STARTING = threading.Lock()


@dataclass(frozen=True)
class Mark:
    owner: str
    command: int | None = None  # None stands for all of the owner's

    @classmethod
    def new(cls, owner: str) -> "Mark":
        return cls(owner, secrets.randbelow(_COMMANDS))

    @contextmanager
    def passed_on(self) -> Iterator[dict[str, str]]:
        """A block in which to start the command, with these variables."""
        with _STARTING, ExitStack() as stack:
            if sys.platform == "linux":
                with suppress(psutil.Error, OSError, ValueError):  # the hard limit may be lower
                    usual = (we := psutil.Process()).rlimit(psutil.RLIMIT_LOCKS)
                    limit = self._owners_number * _COMMANDS + (self.command or 0)
                    we.rlimit(psutil.RLIMIT_LOCKS, (limit, usual[1]))
                    stack.callback(we.rlimit, psutil.RLIMIT_LOCKS, usual)
            yield {_VARIABLE: f"{self.owner} {self.command}"}

    def is_in_environment(self, process: psutil.Process) -> bool | None:
        """None if the process has no such variable, or hides it."""
        with suppress(psutil.AccessDenied, KeyError):
            owner, _, command = process.environ()[_VARIABLE].rpartition(" ")
            return owner == self.owner and (self.command is None or command == str(self.command))
        return None

    def is_in_limits(self, process: psutil.Process) -> bool:
        limit = 0
        if sys.platform == "linux":
            with suppress(psutil.AccessDenied):
                limit = process.rlimit(psutil.RLIMIT_LOCKS)[0]
        owner, command = divmod(limit, _COMMANDS)
        is_marked = owner == self._owners_number and self.command in (None, command)
        # A git that another of our threads started in that moment has it too.
        return is_marked and os.getpid() not in (one.pid for one in process.parents())

    @property
    def _owners_number(self) -> int:
        return zlib.crc32(os.fsencode(self.owner)) + 1
