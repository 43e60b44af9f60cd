"""The two ways in which state is remembered and put back: whole, or key by key."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from operator import is_
from typing import Any, NamedTuple

from .places import Place
from .values import ABSENT, SCALARS, address, is_scalar, literal, same


class Difference(NamedTuple):
    watch: Watch
    place: Place
    before: Any
    after: Any
    key: Any = ABSENT  # unless the watch is of a whole


class Watch:
    """Remembers one thing as it was when first seen."""

    __slots__ = ("before", "place")
    what = ""  # of the clues, if its place does not say

    def __init__(self, place: Place) -> None:
        self.place = place
        self.before = self.read()

    def read(self) -> Any:
        raise NotImplementedError

    def write(self, state: Any) -> None:
        raise NotImplementedError

    def differences(self) -> list[Difference]:
        now = self.read()
        return [] if same(self.before, now) else [Difference(self, self.place, self.before, now)]

    def undo(self, difference: Difference) -> None:
        self.write(self.before)

    def accept(self, earlier: Any) -> list[Place]:
        """Takes what has changed since that reading as given. Returns what is new below it."""
        if same(earlier, now := self.read()):
            return []
        self.before = now
        return [*self.below()]

    def below(self, dull: frozenset[int] = SCALARS) -> Iterator[Place]:
        """The places that it holds, but for values of the types at these addresses."""
        return iter(())

    def covers(self, wanted: str) -> bool:
        """Whether a difference at or below that id could be one of its own."""
        own = self.place.id
        return own.startswith(wanted) or wanted.startswith(own)

    def near(self, wanted: str, looked: dict[Watch, list[Difference]]) -> list[Difference]:
        """Its differences, or at least those at or below that id. `looked` saves a second look."""
        if self not in looked:
            looked[self] = self.differences()
        return looked[self]

    def shown(self, state: Any) -> str | None:
        return None


class Setting(Watch):
    """What one function reads and another sets."""

    __slots__ = ("_read", "_write")

    def __init__(self, place: Place, read: Callable[[], Any], write: Callable[[Any], Any]) -> None:
        self._read, self._write = read, write
        super().__init__(place)

    def read(self) -> Any:
        return self._read()

    def write(self, state: Any) -> None:
        self._write(state)

    def shown(self, state: Any) -> str | None:
        return literal(state)


class Keyed(Watch):
    """Its state is a list of keys, and one of their values."""

    __slots__ = ()
    by = "item"

    def put(self, key: Any, value: Any) -> None:
        """Sets one, or removes it if the value is ABSENT."""
        raise NotImplementedError

    def place_of(self, key: Any, value: Any, number: int) -> Place:
        return self.place.step(self.by, key, value, number)

    def minds(self, key: Any, before: Any, after: Any) -> bool:
        return True

    def _between(self, earlier: Any, now: Any) -> list[Difference]:
        if len(earlier[0]) == len(now[0]) and all(map(is_, earlier[1], now[1])):  # noqa: SIM102
            if all(map(is_, earlier[0], now[0])):
                return []
        old, new = _by_token(earlier), _by_token(now)
        found = []
        for token, (number, key, _) in {**new, **old}.items():
            before, after = (side[token][2] if token in side else ABSENT for side in (old, new))
            if not same(before, after) and self.minds(key, before, after):
                place = self.place_of(key, before, number)
                found.append(Difference(self, place, before, after, key))
        return found

    def differences(self) -> list[Difference]:
        return self._between(self.before, self.read())

    def undo(self, difference: Difference) -> None:
        self.put(difference.key, difference.before)

    def accept(self, earlier: Any) -> list[Place]:
        if not (made := self._between(earlier, self.read())):
            return []
        entries = _by_token(self.before)
        for one in made:
            entries[_token(one.key)] = 0, one.key, one.after
            one.place.value = one.after
        kept = [entry for entry in entries.values() if entry[2] is not ABSENT]
        self.before = [entry[1] for entry in kept], [entry[2] for entry in kept]
        return [one.place for one in made]

    def below(self, dull: frozenset[int] = SCALARS) -> Iterator[Place]:
        for number, (key, value) in enumerate(zip(*self.before)):  # noqa: B905 (Python 3.8)
            if address(type(value)) not in dull and self.minds(key, value, value):
                yield self.place_of(key, value, number)

    def shown(self, state: Any) -> str | None:
        return literal(state)


def _token(key: Any) -> Any:
    """Stands for a key, whose own hash and equality may be the project's code."""
    if type(key) is tuple:
        return tuple(map(_token, key))
    return key if is_scalar(key) else (ABSENT, address(key))


def _by_token(state: Any) -> dict[Any, tuple[int, Any, Any]]:
    pairs = enumerate(zip(*state))  # noqa: B905 (Python 3.8)
    return {_token(key): (number, key, value) for number, (key, value) in pairs}


def keys_and_values(mapping: dict[Any, Any]) -> tuple[list[Any], list[Any]]:
    return [*dict.keys(mapping)], [*dict.values(mapping)]
