"""The tokens that calls to GitHub carry, and their renewal."""

import threading
from collections.abc import Callable

from flakewarden.bot.github.deadline import holding


class Credential:
    """A JWT or an installation token: minted once for all threads, and again before it ends."""

    def __init__(self, mint: Callable[[], str], lifetime: float, clock: Callable[[], float]):
        self._mint = mint
        self._lifetime = lifetime
        self._clock = clock
        self._lock = threading.Lock()
        self._token = ""
        self._ends = 0.0

    def get(self) -> str:
        if (token := self._token) and self._clock() < self._ends:
            return token
        with holding(self._lock):
            if not self._token or self._clock() >= self._ends:
                self._token = self._mint()
                self._ends = self._clock() + self._lifetime
            return self._token

    def reject(self, token: str) -> None:
        with holding(self._lock):
            if token == self._token:  # else another thread has replaced it already
                self._token = ""
