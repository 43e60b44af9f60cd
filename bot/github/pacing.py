"""Spaces out writes: GitHub asks for a second between those in bulk, and at most 80 a minute."""

import threading
from collections.abc import Mapping
from typing import Any

from flakewarden.bot.github.api import Api, Connection
from flakewarden.bot.github.credentials import Credential

_BURST = 15  # what one command or push needs is no bulk, and should not wait
_APART_SECONDS = 1.0


class PacedApi(Api):
    """An Api whose writes go a second apart, after a first burst."""

    def __init__(self, connection: Connection, credential: Credential) -> None:
        super().__init__(connection, credential)
        self._turns = threading.Lock()
        self._paid_until = 0.0

    def write(self, method: str, path: str, variables: Mapping[str, Any], data: Any = None) -> Any:
        self._limit.check(f"{method} {path}")  # a write that will not be sent takes no turn
        with self._turns:
            now = self._connection.clock()
            self._paid_until = max(self._paid_until, now) + _APART_SECONDS
            pause = self._paid_until - now - _BURST * _APART_SECONDS
        if pause > 0:
            self._connection.wait(pause)
        return super().write(method, path, variables, data)
