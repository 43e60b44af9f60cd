"""Edits a source file, and leaves every other line as it was saved."""

from codecs import BOM_UTF8
from collections.abc import Iterable
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple


class Edit(NamedTuple):
    """New text for a span of the parsed source, which is UTF-8 with LF line ends."""

    start: int
    end: int
    text: str


def edited(saved: bytes, source: bytes, edits: Iterable[Edit]) -> bytes:
    """The saved file with these edits to its parsed source. Those at one place keep their order."""
    changed, done = b"", 0
    for edit in sorted(edits, key=lambda edit: edit[:2]):
        changed += source[done : edit.start] + edit.text.encode()
        done = edit.end
    new = (changed + source[done:]).splitlines(keepends=True)
    mark = BOM_UTF8 * saved.startswith(BOM_UTF8)
    kept = saved.removeprefix(mark).splitlines(keepends=True)
    end = b"\r\n" if 2 * saved.count(b"\r\n") > saved.count(b"\n") else b"\n"
    lines = [line.replace(b"\n", end) for line in new]
    matcher = SequenceMatcher(None, source.splitlines(keepends=True), new, autojunk=False)
    for old_at, new_at, size in matcher.get_matching_blocks():
        lines[new_at : new_at + size] = kept[old_at : old_at + size]
    return mark + b"".join(lines)


def overlap(edits: Iterable[Edit]) -> bool:
    return any(one.end > other.start for one, other in pairwise(sorted(edits)))
