"""Keeps one caller away from GitHub for as long as a rate limit asks."""

import math
import threading
from collections.abc import Callable

from flakewarden.bot.github.transport import Reply
from flakewarden.handlers.ports.github import Unavailable

_FIRST_PAUSE = 60.0
_LONGEST_PAUSE = 3600.0  # a quota is renewed every hour


class RateLimit:
    """One caller's pause, as GitHub's replies have asked for it."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._until = 0.0
        self._pause = _FIRST_PAUSE

    def check(self, call: str) -> None:
        """Raises Unavailable while a limit holds."""
        if (left := self._until - self._clock()) > 0:
            message = f"{call}: GitHub's rate limit holds for another {math.ceil(left)} s"
            raise Unavailable(message, retry_after=left)

    def note(self, call: str, reply: Reply) -> None:
        """Learns from a reply, and raises if it is a limit.

        A reply that only uses up the quota holds back the next call.
        """
        spent = reply.headers.get("x-ratelimit-remaining") == "0"
        asked = _number(reply.headers.get("retry-after"))
        limited = reply.status == 429 or (
            reply.status == 403
            and (spent or asked is not None or b"rate limit" in reply.body.lower())
        )
        with self._lock:
            now = self._clock()
            reset = _number(reply.headers.get("x-ratelimit-reset")) if spent else None
            if limited and asked is not None:
                pause = max(asked, 1)
            elif reset is not None and reset > now:
                pause = reset - now
            elif limited:
                pause = self._pause
                if now >= self._until:  # calls that were under way together count once
                    self._pause = min(2 * pause, _LONGEST_PAUSE)
            else:
                self._pause = _FIRST_PAUSE
                return
            self._until = max(self._until, now + min(pause, _LONGEST_PAUSE))
        if limited:
            self.check(call)


def _number(header: str | None) -> float | None:
    return float(header) if header and header.isdecimal() else None
