"""From all that has changed to the few changes whose undoing turns the test's outcome."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

# "other" is neither of the lead's two outcomes: a failure elsewhere, say.
Effect = Literal["turned", "none", "other"]
Undo = Callable[[tuple[str, ...]], Effect]  # is asked the same more than once

_MOST_NEEDED = 6
_MOST_HARMFUL = 4
_GROWTH = 4


def narrow(changes: Sequence[str], undo: Undo) -> tuple[str, ...]:
    """The changes that must be undone together, or none. The likelier are given first.

    It starts from few, since undoing an innocent change may break the test in a way of its own.
    """
    left = tuple(changes)
    for _ in range(_MOST_HARMFUL + 1):
        quiet, harmful = 0, None
        for count in _counts(len(left)):
            effect = undo(left[:count])
            if effect == "turned":
                return _needed(left[:count], quiet, undo)
            if effect == "other":
                harmful = harmful or count
            elif not harmful:
                quiet = count
        if not harmful:
            break
        count = _shortest(left[:harmful], quiet, lambda some: undo(some) != "none")
        if undo(left[:count]) == "turned":
            return _needed(left[:count], count - 1, undo)
        left = left[: count - 1] + left[count:]
    return ()


def _counts(total: int) -> Iterator[int]:
    count = 1
    while count < total:
        yield count
        count *= _GROWTH
    if total:
        yield total


def _shortest(
    enough: tuple[str, ...], too_few: int, acts: Callable[[tuple[str, ...]], bool]
) -> int:
    """The length of the shortest start that acts."""
    return bisect_left(range(len(enough)), True, lo=too_few + 1, key=lambda n: acts(enough[:n]))


def _needed(enough: tuple[str, ...], too_few: int, undo: Undo) -> tuple[str, ...]:
    """The shortest start that is enough ends in a change that is needed, and so on."""
    needed: tuple[str, ...] = ()

    def turns(some: tuple[str, ...]) -> bool:
        return undo(some + needed) == "turned"

    while enough and len(needed) < _MOST_NEEDED:
        count = _shortest(enough, too_few, turns)
        enough, needed, too_few = enough[: count - 1], (enough[count - 1], *needed), 0
        if turns(()):
            return _without_spares(needed, undo)
    return ()


def _without_spares(needed: tuple[str, ...], undo: Undo) -> tuple[str, ...]:
    """One may have been needed only beside another that has since been dropped."""
    for one in needed[1:]:
        if undo(rest := tuple(other for other in needed if other != one)) == "turned":
            needed = rest
    return needed
