"""Applies a fix's change to another version of a file. The App and the door must agree on it."""

from difflib import SequenceMatcher

_MATCHED_EXACTLY = 3_000  # lines; the time grows with the square of those that repeat


class Conflict(Exception):
    """The other version differs from the parent where the fix changes it."""


def patched(parent: bytes | None, fix: bytes | None, other: bytes | None) -> bytes | None:
    """The other version with the change from parent to fix in it. None is a file that is absent.

    Edits that only adjoin the change are no conflict, as they would be to git: the result is run.
    """
    if other == parent or parent == fix:
        return fix if other == parent else other
    if parent is None or fix is None or other is None or b"\0" in parent + fix + other:
        raise Conflict
    base, new, old = map(_lines, (parent, fix, other))
    places = {
        start + offset: there + offset
        for start, there, size in _matcher(base, old).get_matching_blocks()
        for offset in range(size)
    }
    result = list(old)
    for tag, start, end, first, last in reversed(_matcher(base, new).get_opcodes()):
        if tag != "equal":
            at = _place(places, start, end)
            result[at : at + end - start] = new[first:last]
    return b"".join(result)


def _lines(content: bytes) -> list[bytes]:
    return (content.removesuffix(b"\n") + b"\n").splitlines(keepends=True)


def _matcher(one: list[bytes], other: list[bytes]) -> SequenceMatcher[bytes]:
    return SequenceMatcher(None, one, other, autojunk=len(other) > _MATCHED_EXACTLY)


def _place(places: dict[int, int], start: int, end: int) -> int:
    """Where the parent's lines from `start` to `end` begin in the other version."""
    if start < end:
        at = places.get(start)
        if at is None or any(places.get(n) != at + n - start for n in range(start, end)):
            raise Conflict
        return at
    if start == 0:
        return 0
    # Added lines stay beside a neighbour that the other version has.
    if (before := places.get(start - 1)) is not None:
        return before + 1
    if (after := places.get(start)) is None:
        raise Conflict
    return after
