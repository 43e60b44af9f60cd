"""Where a piece of state is, in words that are the same in every process."""

from __future__ import annotations

from types import FunctionType
from typing import Any, NamedTuple

from .values import ABSENT, class_name, is_a, literal

# How likely a change is to matter, the likeliest first.
PROJECT, PROCESS, LIBRARY, NOISE = range(4)
_LONGEST_LABEL = 70


class Origin(NamedTuple):
    """What the places below one root have in common."""

    kind: str
    rank: int
    clues: dict[str, Any]
    within: str | None = None  # the id of another root, whose undoing undoes this one too


class Place:
    """A root, such as a module, or one step from another place."""

    __slots__ = ("_id", "by", "depth", "key", "number", "origin", "parent", "value")

    def __init__(
        self, origin: Origin, parent: Place | None, by: str, key: Any, number: int, value: Any
    ) -> None:
        self.origin, self.parent, self.by, self.key = origin, parent, by, key
        self.number = number  # among its holder's keys
        self.value = value  # that was there at first
        self.depth: int = parent.depth + 1 if parent else 0
        self._id = ""

    def step(self, by: str, key: Any, value: Any, number: int = 0) -> Place:
        return Place(self.origin, self, by, key, number, value)

    @property
    def chain(self) -> list[Place]:
        """From the root to here."""
        return [*self.parent.chain, self] if self.parent else [self]

    @property
    def written(self) -> str:
        """Its key as code would write it, or ""."""
        is_name = self.by != "item" and type(self.key) is str
        return str(self.key) if is_name else literal(self.key) or ""

    @property
    def _label(self) -> str:
        if not self.parent:
            return str(self.key)
        key = self.written
        if not key or len(key) > _LONGEST_LABEL:
            key = f"<{class_name(type(self.key))} {self.number}>"
            if is_a(self.key, type):
                key = class_name(self.key)
            elif type(self.key) is FunctionType:
                key = self.key.__qualname__
        labels = {"item": f"[{key}]", "attribute": f".{key}", "default": f"({key}=...)"}
        return labels.get(self.by, f".<locals>.{key}")

    @property
    def name(self) -> str:
        return "".join(place._label for place in self.chain)

    @property
    def id(self) -> str:
        """It starts with the id of each place above it."""
        if not self._id:
            self._id = f"{self.parent.id if self.parent else self.origin.kind}{self._label}\n"
        return self._id


def root(name: str, kind: str, rank: int, value: Any = ABSENT, **clues: Any) -> Place:
    return Place(Origin(kind, rank, clues), None, "", name, 0, value)
