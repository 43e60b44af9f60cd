"""From the differences that watches find to the changes of the answer, named and ranked."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

from .holders import Items
from .places import LIBRARY, NOISE, PROJECT, Place
from .snapshot import Snapshot
from .values import ABSENT, class_name, class_namespace, is_a, is_mock, lineage, module_of
from .watches import Difference, Setting

_MOST_PARTS, _MOST_KEYS = 50, 20
_ROUTINES = (FunctionType, BuiltinFunctionType, MethodType, staticmethod, classmethod)


def _is_namespace(place: Place) -> bool:
    return is_a(place.value, (ModuleType, type))


def _step(place: Place) -> dict[str, str]:
    return {"by": place.by, "name": place.written}


class Changes:
    """A tree: all that changed below one name is one change, and has parts."""

    def __init__(self, snapshot: Snapshot, differences: list[Difference]) -> None:
        self._built = snapshot.built
        self._whole = {watch.place.id: watch for watch in snapshot.watches if type(watch) is Items}
        self._own = {
            watch.place.key
            for watch in snapshot.watches
            if watch.place.origin.clues.get("module_file") and not watch.place.parent
        }
        self._by_name: dict[str, list[Difference]] = {}
        for one in differences:
            named = (place for place in one.place.chain if not _is_namespace(place))
            self._by_name.setdefault(next(named, one.place).id, []).append(one)

    def listed(self, *words: Collection[str]) -> list[dict[str, Any]]:
        """The likelier first: those that the test's code mentions, by each list of words."""

        def rank(group: list[Difference]) -> tuple[Any, ...]:
            names = {name for one in group for name in _names(one.place)}
            own = min(map(_rank, group))
            return own >= NOISE, *(names.isdisjoint(some) for some in words), own

        groups = sorted(self._by_name.values(), key=rank)
        trees = [[*self._tree(group, None, rank)] for group in groups]
        return [tree[0] for tree in trees] + [part for tree in trees for part in tree[1:]]

    def _tree(self, group: list[Difference], within: Place | None, rank: Any) -> Iterator[Any]:
        """The group as one change, at the last place that all of it shares, and then its parts."""
        for depth, place in enumerate(group[0].place.chain):
            parts = self._parts(group, depth)
            # A key may be another in each run, as an address or a UUID is.
            is_fork = len(parts) != 1 or is_a(place.value, dict)
            if is_fork and not (within and depth <= within.depth):
                break
        yield self._described(place, group, within.id if within else place.origin.within)
        for part in sorted(parts, key=rank)[:_MOST_PARTS]:
            yield from self._tree(part, place, rank)

    def _parts(self, group: list[Difference], depth: int) -> list[list[Difference]]:
        if any(one.place.depth == depth for one in group):
            return []
        below = [one.place.chain[depth + 1] for one in group]
        parts: dict[str, list[Difference]] = {}
        for place, one in zip(below, group):  # noqa: B905 (Python 3.8)
            parts.setdefault(place.id, []).append(one)
        return [] if self._is_private(group[0].place.chain[depth], below) else [*parts.values()]

    def _is_private(self, place: Place, below: list[Place]) -> bool:
        """Whether these are the insides of a library's object, which the project would not name."""
        if place.origin.rank != PROJECT or _is_namespace(place):
            return False
        if module_of(type(place.value)) in self._own:
            return False
        is_hidden = (one.by == "attribute" and one.written.startswith("_") for one in below)
        return is_mock(place.value) or any(is_hidden)

    def _described(self, place: Place, group: list[Difference], within: Any) -> dict[str, Any]:
        chain, own = place.chain, next((one for one in group if one.place.id == place.id), None)
        clues = {"language": "python", "what": "value", **place.origin.clues}
        clues["path"] = [_step(one) for one in chain[1:]]
        for one in chain:
            clues.update(self._built.get(one.id, {}))
        if place.parent and place.parent.value is not ABSENT:
            clues["holder_type"] = _type_name(place.parent.value)
        clues.update(self._what_happened(own) if own else self._what_is_below(place, group))
        if clues.get("change") == "added" and _is_inherited(place):
            clues["is_inherited"] = True
        if resets := _resets(place):
            clues["resets"] = resets
        value = place.value if place.value is not ABSENT or not own else own.after
        if value is not ABSENT and clues["what"] not in ("file", "folder"):
            clues["type"] = _type_name(value)
        kind = _kind(place, own, clues["what"])
        name = self._narrowest(place, group).name
        return {"id": place.id, "kind": kind, "name": name, "within": within, "clues": clues}

    def _narrowest(self, place: Place, group: list[Difference]) -> Place:
        """A library's object is undone whole, but named down to the attribute that has changed."""
        while all(one.place.depth > place.depth for one in group) and not is_mock(place.value):
            below = [one.place.chain[place.depth + 1] for one in group]
            is_named = below[0].by == "attribute" and below[0].key != "__self__"
            if not is_named or any(one.id != below[0].id for one in below):
                break
            place = below[0]
        return place

    def _what_happened(self, one: Difference) -> dict[str, Any]:
        change = (
            "added" if one.before is ABSENT else "removed" if one.after is ABSENT else "rebound"
        )
        is_file = one.place.origin.kind == "file"
        if (one.key is ABSENT and type(one.watch) is not Setting) or is_file:
            change = change if is_file and change != "rebound" else "mutated"
        shown = one.watch.shown
        if one.key is ABSENT and isinstance(one.watch, Items):
            shown = one.watch.whole
        clues = {"change": change, "before": shown(one.before), "after": shown(one.after)}
        return {**clues, "what": one.watch.what} if one.watch.what else clues

    def _what_is_below(self, place: Place, group: list[Difference]) -> dict[str, Any]:
        below = {one.id: one for one in (each.place.chain[place.depth + 1] for each in group)}
        clues: dict[str, Any] = {"keys": [_step(one) for one in below.values()][:_MOST_KEYS]}
        watch = self._whole.get(place.id)
        if isinstance(watch, Items) and all(one.watch is watch for one in group):
            clues["before"] = watch.whole(watch.before)
        return clues


def _type_name(value: Any) -> str:
    return "type" if is_a(value, type) else class_name(type(value))


def _of_classes(value: Any) -> set[str]:
    """The names that its classes, or its bases, give it. None of their code runs."""
    bases = lineage(value)[1:] if is_a(value, type) else lineage(type(value))
    return {name for one in bases for name in class_namespace(one) if type(name) is str}


def _is_inherited(place: Place) -> bool:
    holder = place.parent if place.by == "attribute" else None
    return bool(holder and place.written in _of_classes(holder.value))


def _resets(place: Place) -> list[str]:
    """What the first object on the way to have a private part offers for starting afresh."""
    for one in place.chain[2:]:
        if one.parent and one.by == "attribute" and one.written.startswith("_"):
            offered = _of_classes(one.parent.value)
            return sorted(name for name in offered if name.split("_")[0] in ("reset", "clear"))
    return []


def _names(place: Place) -> Iterator[str]:
    subject = place.origin.clues.get("subject", "")
    yield (
        subject.rpartition("." if place.origin.clues.get("what") == "module" else "/")[2]
        or place.name
    )
    for one in place.chain[1:]:
        if type(one.key) is str and not is_a(one.value, type):
            # Code in a class writes `__name` for `_Class__name`.
            yield from (one.key, one.key[max(one.key.find("__"), 0) :])


def _is_patch(one: Difference) -> bool:
    """Whether code has been replaced. A project's name for a class may be only a setting."""
    is_code = is_a(one.before, _ROUTINES) or (
        one.place.origin.rank == LIBRARY and callable(one.before)
    )
    is_replaced = one.place.by == "attribute" and is_code and callable(one.after)
    return one.key is not ABSENT and (is_replaced or is_mock(one.after))


def _rank(one: Difference) -> int:
    """Libraries fill their private caches all the time, and seldom rebind a public name."""
    place = one.place
    if place.origin.rank != LIBRARY:
        return place.origin.rank
    if _is_patch(one):
        return PROJECT
    is_private = any(step.written.startswith("_") for step in place.chain[1:])
    return NOISE if is_private or one.watch.what else LIBRARY


def _kind(place: Place, own: Difference | None, what: str) -> str:
    if what in ("cache", "folder"):
        return what
    if what == "value" and (is_mock(place.value) or (own and _is_patch(own))):
        return "mock"
    is_attribute = any(step.by != "item" for step in place.chain[2:])
    return "attribute" if place.origin.kind == "global" and is_attribute else place.origin.kind
