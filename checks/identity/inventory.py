"""A set of tests' names, in which those of one group are found without reading the others."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile

from flakewarden.checks.identity.ids import (
    OUTSIDE,
    group_of,
    is_outside,
    outsides_of,
    without_project,
)


class Inventory(frozenset[str]):
    """Runs that list the same tests share one, and with it the work of sorting them."""

    def in_group(self, name: str) -> Iterator[str]:
        """The tests of the group that this name, made by `outside`, is for."""
        group, ordered = group_of(name), self._ordered
        start = without_project(group if group.endswith("/") else name.removesuffix(OUTSIDE))
        first = bisect_left(ordered, start, key=without_project)
        onwards = (ordered[at] for at in range(first, len(ordered)))
        near = takewhile(lambda test: without_project(test).startswith(start), onwards)
        return (test for test in near if not is_outside(test) and name in outsides_of(test))

    @cached_property
    def _ordered(self) -> list[str]:
        return sorted(self, key=without_project)
