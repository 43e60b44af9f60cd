"""Watches for objects whose state is kept in C: caches, iterators, files, generators, arrays."""

from __future__ import annotations

import _random  # type: ignore[import-not-found,unused-ignore]
import functools
import io
import itertools
import sys
from ast import literal_eval
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from .places import Place
from .values import ABSENT, class_name, is_a, lineage
from .watches import Watch

_LARGEST = 4_000_000  # bytes
_ITERATORS = tuple(type(iter(one)) for one in ([0], (0,), "", "é", b"", range(0)))


class Cache(Watch):
    __slots__ = ()
    what = "cache"

    def read(self) -> Any:
        info = functools._lru_cache_wrapper.cache_info(self.place.value)
        return info.currsize, info.misses

    def write(self, state: Any) -> None:
        functools._lru_cache_wrapper.cache_clear(self.place.value)


class Advancing(Watch):
    """An iterator, which cannot go back. A new one takes its place, wherever it is held."""

    __slots__ = ("_replace",)
    what = "iterator"

    def __init__(self, place: Place, replace: Callable[[Any, Any], None]) -> None:
        self._replace = replace
        super().__init__(place)

    def read(self) -> Any:
        held = self.place.value
        if type(held) is itertools.count:
            return itertools.count, literal_eval(f"[{repr(held)[len('count(') : -1]}]")[:2], None
        make, arguments, position = (*held.__reduce__(), None)[:3]
        return make, arguments, position

    def differences(self) -> Any:
        # A range is made anew at each reading.
        return [] if self._left(self.before) == self._left(self.read()) else super().differences()

    def _left(self, state: Any) -> Any:
        return state[1] if state[0] is itertools.count else (len(state[1][0]), state[2])

    def write(self, state: Any) -> None:
        make, arguments, position = state
        fresh = make(*arguments)
        if position is not None:
            fresh.__setstate__(position)
        self._replace(self.place.value, fresh)


class Stream(Watch):
    __slots__ = ()
    what = "iterator"

    def read(self) -> Any:
        stream = self.place.value
        try:
            content = stream.getvalue() if is_a(stream, (io.StringIO, io.BytesIO)) else None
            return stream.tell() if stream.readable() else None, content
        except (OSError, ValueError):  # closed, a pipe, or in the middle of its lines
            return None, None

    def write(self, state: Any) -> None:
        stream, (position, content) = self.place.value, state
        if content is not None:
            stream.seek(0)
            stream.truncate()
            stream.write(content)
        stream.seek(position)


class Generator(Watch):
    __slots__ = ()
    what = "random"

    def read(self) -> Any:
        return _random.Random.getstate(self.place.value)

    def write(self, state: Any) -> None:
        _random.Random.setstate(self.place.value, state)


class Variable(Watch):
    """A context variable that has a value or a default."""

    __slots__ = ()

    def read(self) -> Any:
        try:
            return self.place.value.get()
        except LookupError:
            return ABSENT

    def write(self, state: Any) -> None:
        if state is not ABSENT:
            self.place.value.set(state)


class _Kept(Watch):
    """Its state is bytes to compare, and a copy to put back."""

    __slots__ = ()

    def differences(self) -> Any:
        return [] if self.before[0] == self.read()[0] else super().differences()

    def accept(self, earlier: Any) -> list[Place]:
        return [] if earlier[0] == self.read()[0] else super().accept(earlier)


class Array(_Kept):
    __slots__ = ()

    def _plain(self) -> Any:
        ndarray = sys.modules["numpy"].ndarray
        return ndarray.view(self.place.value, ndarray)

    def read(self) -> Any:
        array = self._plain()
        return (array.tobytes(), array.copy()) if array.nbytes <= _LARGEST else (b"", None)

    def write(self, state: Any) -> None:
        self._plain()[...] = state[1]


class NumpyGenerator(_Kept):
    __slots__ = ()
    what = "numpy.random"

    def _bits(self) -> Any:
        generator = self.place.value
        return getattr(generator, "bit_generator", None) or generator._bit_generator

    def read(self) -> Any:
        state = self._bits().state
        parts = state["state"].values()
        return [part.tobytes() if hasattr(part, "tobytes") else part for part in parts], state

    def write(self, state: Any) -> None:
        self._bits().state = state[1]


def watches_for(cls: type, replace: Callable[[Any, Any], None]) -> list[Any]:
    """What makes the watches for an instance of this class, given its place."""
    names = {class_name(base) for base in lineage(cls)}
    streams = (io.TextIOWrapper, io.BufferedReader, io.BufferedRandom, io.StringIO, io.BytesIO)
    makers = {
        Cache: cls is functools._lru_cache_wrapper,
        functools.partial(Advancing, replace=replace): any(
            cls is one for one in (itertools.count, *_ITERATORS)
        ),
        Stream: any(cls is one for one in streams),
        Generator: issubclass(cls, _random.Random),
        Variable: cls is ContextVar,
        Array: "numpy.ndarray" in names,
        NumpyGenerator: any(
            name.startswith("numpy.random.") and name.endswith((".RandomState", ".Generator"))
            for name in names
        ),
    }
    return [maker for maker, fits in makers.items() if fits]
