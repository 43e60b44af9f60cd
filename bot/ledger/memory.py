"""What a process has read of the ledger, kept for as long as nobody changes it.

Each transaction raises its repository's revision. Our own say which parts they change. A revision
that we did not make is another process's, and then all is read again.
"""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sized
from threading import RLock
from typing import Any, TypeVar

from cachetools import LRUCache

Value = TypeVar("Value")
_Key = TypeVar("_Key", bound=Hashable)
_Version = tuple[int, ...]

_MOST_ITEMS = 40_000  # of all repositories together
_ITEMS_AN_ENTRY = 20  # what even an empty one counts as


def _items(entry: tuple[_Version, object]) -> int:
    return min(_ITEMS_AN_ENTRY + (len(entry[1]) if isinstance(entry[1], Sized) else 0), _MOST_ITEMS)


_lock = RLock()
_entries: LRUCache[Hashable, tuple[_Version, Any]] = LRUCache(_MOST_ITEMS, _items)


class Memory:
    """The reads of one repository's ledger. Callers must not change what it gives them."""

    def __init__(self) -> None:
        self._revision: int | None = None  # while that is unknown, nothing is kept
        self._era = 0
        self._changes: Counter[str] = Counter()
        self._unsettled: Counter[str] = Counter()  # parts that a transaction is changing

    def saw(self, revision: int) -> None:
        """Notes the revision that a read of the repository found."""
        with _lock:
            if self._revision is None or revision > self._revision:
                self._start_over(revision)

    def began(self, revision: int | None) -> None:
        """Notes the revision that a transaction of ours is making."""
        with _lock:
            if revision is None or revision - 1 != self._revision:
                self._start_over(revision)
            self._revision = revision

    def forget(self) -> None:
        with _lock:
            self._start_over(None)

    def unsettle(self, part: str) -> int:
        """Notes that a transaction changes this part, and returns the number of that change."""
        with _lock:
            self._changes[part] += 1
            self._unsettled[part] += 1
            return self._changes[part]

    def settle(self, part: str, change: int, written: Mapping[Any, object]) -> None:
        """Notes that the transaction has ended. `written` is what `each` is to find in the part."""
        with _lock:
            self._unsettled[part] -= 1
            if written and self._changes[part] == change:
                self._keep(part, self._version([part]), dict(written))

    def recall(self, parts: Collection[str], key: Hashable, read: Callable[[], Value]) -> Value:
        """What `read` gives, which may change only with these parts."""
        with _lock:
            version, known = self._version(parts), _entries.get((self, key))
        if known and known[0] == version:
            value: Value = known[1]
        else:
            self._keep(key, version, value := read())
        return value

    def each(
        self, part: str, keys: Iterable[_Key], read: Callable[[list[_Key]], Mapping[_Key, Value]]
    ) -> dict[_Key, Value]:
        """The values that the part has for these keys. `read` is asked only for unknown ones."""
        with _lock:
            version, entry = self._version([part]), _entries.get((self, part))
        known: dict[_Key, Value | None] = entry[1] if entry and entry[0] == version else {}
        keys = list(keys)
        if missing := [key for key in keys if key not in known]:
            found = dict.fromkeys(missing) | {**read(missing)}
            # One that has grown large is cut back to what is wanted now.
            kept = known if len(known) < len(keys) + 100 else {k: known.get(k) for k in keys}
            self._keep(part, version, known := kept | found)
        return {key: value for key in keys if (value := known[key]) is not None}

    def _version(self, parts: Collection[str]) -> _Version | None:
        if self._revision is None or any(self._unsettled[part] for part in parts):
            return None
        return self._era, *(self._changes[part] for part in parts)

    def _keep(self, key: Hashable, version: _Version | None, value: object) -> None:
        if version:
            with _lock:
                _entries[self, key] = version, value

    def _start_over(self, revision: int | None) -> None:
        self._revision = revision
        self._era += 1
        for part in self._changes:  # so that no transaction of before settles with its values
            self._changes[part] += 1
