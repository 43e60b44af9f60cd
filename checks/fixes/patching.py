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
            result[_span(places, base, old, range(start, end))] = new[first:last]
    return b"".join(result)


def _lines(content: bytes) -> list[bytes]:
    return (content.removesuffix(b"\n") + b"\n").splitlines(keepends=True)


def _matcher(one: list[bytes], other: list[bytes]) -> SequenceMatcher[bytes]:
    return SequenceMatcher(None, one, other, autojunk=len(other) > _MATCHED_EXACTLY)


def _span(places: dict[int, int], base: list[bytes], old: list[bytes], lines: range) -> slice:
    """Where these lines of the parent are in the other version. Blank ones need not be there."""
    if not any(base[line].strip() for line in lines):
        at = _gap(places, lines)
        found = [line for line in lines if places.get(line) == at + line - lines.start]
        return slice(at, at + len(lines) * (len(found) == len(lines)))
    if any(base[line].strip() and line not in places for line in lines):
        raise Conflict
    theirs = [places[line] for line in lines if line in places]
    span = slice(theirs[0], theirs[-1] + 1)
    if any(old[line].strip() for line in {*range(span.start, span.stop)} - {*theirs}):
        raise Conflict
    return span


def _gap(places: dict[int, int], lines: range) -> int:
    """Where new lines go: beside a neighbour that the other version has."""
    if lines.start == 0:
        return 0
    if (before := places.get(lines.start - 1)) is not None:
        return before + 1
    if (after := places.get(lines.stop)) is None:
        raise Conflict
    return after
