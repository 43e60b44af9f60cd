"""An in-memory cache, bounded by size, for GitHub's replies and git objects."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from cachetools import LRUCache

T = TypeVar("T")

_ENTRY_BYTES = 400  # the key and the bookkeeping


class Cache:
    """An LRU cache of about `max_bytes`, for any thread. Store only values that nobody changes."""

    def __init__(self, max_bytes: int) -> None:
        self._lock = threading.Lock()
        self._entries: LRUCache[Hashable, tuple[Any, int]] = LRUCache(
            max_bytes, getsizeof=lambda entry: entry[1]
        )

    def get(self, key: Hashable, default: Any = None) -> Any:
        with self._lock:
            return self._entries.get(key, (default,))[0]

    def put(self, key: Hashable, value: object, size: int) -> None:
        # One huge value would push out everything else.
        if size <= self._entries.maxsize // 4:
            with self._lock:
                self._entries[key] = (value, size + _ENTRY_BYTES)

    def remember(self, key: Hashable, load: Callable[[], T], size: Callable[[T], int]) -> T:
        """The cached value, which is loaded and stored first if it is missing."""
        value: T = self.get(key, ...)
        if value is ...:
            value = load()
            self.put(key, value, size(value))
        return value
