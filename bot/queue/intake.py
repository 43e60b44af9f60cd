"""Events that arrive while others are being stored share the next commit."""

import asyncio
import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from flakewarden.handlers.ports.events import Event

_CROWD, _CROWD_SECONDS = 8, 0.3  # so many that wait together make a crowd, for so long
_MAKING_WAY, _GATHERING = 0.2, 0.001  # seconds


class Intake:
    """Takes events on the event loop, and stores them in batches on one thread."""

    def __init__(self, store: Callable[[Sequence[tuple[Event, str]]], None]) -> None:
        self._store = store
        self._waiting: list[tuple[Event, str, asyncio.Future[None]]] = []
        self._committing: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1, "intake")
        self._crowded_until = -math.inf

    def submit(self, event: Event, key: str) -> asyncio.Future[None]:
        """Adds the event to the next batch. The future is done once it is stored."""
        stored: asyncio.Future[None] = asyncio.Future()
        self._waiting.append((event, key, stored))
        if len(self._waiting) >= _CROWD:
            self._crowded_until = time.monotonic() + _CROWD_SECONDS
        if not self._committing or self._committing.done():
            self._committing = asyncio.create_task(self._commit())
        return stored

    def make_way(self) -> None:
        """Pauses the calling thread while senders crowd in: they give up, and stored events keep.

        Busy threads would otherwise leave the event loop a small share of the interpreter.
        """
        if time.monotonic() < self._crowded_until:
            time.sleep(_MAKING_WAY)

    def close(self) -> None:
        self._thread.shutdown()

    async def _commit(self) -> None:
        while batch := [one for one in self._waiting if not one[2].cancelled()]:
            self._waiting, failure = [], None
            keyed = [(event, key) for event, key, _ in batch]
            try:
                await asyncio.wrap_future(self._thread.submit(self._store, keyed))
            except Exception as error:
                failure = error
            for *_, stored in batch:
                if stored.cancelled():
                    continue
                if failure:
                    stored.set_exception(failure)
                else:
                    stored.set_result(None)
            if len(batch) >= _CROWD:  # more are coming, and each commit saved is time to read them
                await asyncio.sleep(_GATHERING)
