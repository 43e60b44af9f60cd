"""Events that arrive while others are being stored share the next commit."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from flakewarden.handlers.ports.events import Event


class Intake:
    """Stores events in batches, on one thread."""

    def __init__(self, store: Callable[[Sequence[tuple[Event, str]]], None]) -> None:
        self._store = store
        self._waiting: deque[tuple[Event, str, Future[None]]] = deque()
        self._thread = ThreadPoolExecutor(1, "intake")

    def submit(self, event: Event, key: str) -> Future[None]:
        """Adds the event to the next batch. The future is done once it is stored."""
        stored: Future[None] = Future()
        self._waiting.append((event, key, stored))
        self._thread.submit(self._commit)
        return stored

    def close(self) -> None:
        self._thread.shutdown()

    def _commit(self) -> None:
        taken = [self._waiting.popleft() for _ in range(len(self._waiting))]
        if not (wanted := [one for one in taken if one[2].set_running_or_notify_cancel()]):
            return
        try:
            self._store([(event, key) for event, key, _ in wanted])
        except Exception as error:
            for *_, stored in wanted:
                stored.set_exception(error)
        else:
            for *_, stored in wanted:
                stored.set_result(None)
