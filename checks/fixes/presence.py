"""Tells whether a commit holds a fix, or the code from before it."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from threading import Lock

from cachetools import LRUCache, cached

from flakewarden.checks.attempts import Blobs
from flakewarden.checks.repository.git import Git
from flakewarden.checks.semantic import Comparison, compare

_Hunk = Sequence[tuple[str, int, int, int, int]]  # difflib's opcodes


@cached(LRUCache(4096), key=lambda git, *blobs: blobs, lock=Lock())
def compare_blobs(git: Git, path: str, before: str | None, after: str | None) -> Comparison:
    old, new = (git.blob(blob) if blob else None for blob in (before, after))
    return compare(path, old, new)


def changed_causes(git: Git, causes: Iterable[Blobs]) -> list[Blobs]:
    return [c for c in causes if compare_blobs(git, c.path, c.parent, c.fix).verdict == "semantic"]


def has_form(git: Git, causes: Iterable[Blobs], commit: str) -> bool:
    """Whether every cause has the semantic form that was reproduced."""
    return all(_same(git, c.path, c.fix, git.blob_id(commit, c.path)) for c in causes)


def is_undone(git: Git, causes: Iterable[Blobs], commit: str) -> bool:
    """Whether the commit has the parent's code wherever the fix changed it."""
    return all(_undone(git, c, git.blob_id(commit, c.path)) for c in changed_causes(git, causes))


def _same(git: Git, path: str, one: str | None, other: str | None) -> bool:
    return one == other or compare_blobs(git, path, one, other).verdict == "not-semantic"


@cached(LRUCache(4096), key=lambda git, *blobs: blobs, lock=Lock())
def _undone(git: Git, cause: Blobs, blob: str | None) -> bool:
    if blob == cause.fix:
        return False
    if _same(git, cause.path, cause.parent, blob):
        return True
    if not (blob and cause.parent and cause.fix):
        return False
    # The file has been edited elsewhere too, so look at the fix's own lines and their neighbours.
    parent, fix, present = (_lines(git, id) for id in (cause.parent, cause.fix, blob))
    hunks = list(SequenceMatcher(None, parent, fix, autojunk=False).get_grouped_opcodes(1))
    blocks = SequenceMatcher(None, parent, present, autojunk=False).get_matching_blocks()
    in_place = {line for start, _, size in blocks for line in range(start, start + size)}

    def is_as_it_was(hunk: _Hunk) -> bool:
        old, new = parent[hunk[0][1] : hunk[-1][2]], fix[hunk[0][3] : hunk[-1][4]]
        return _count(present, old) >= _count(parent, old) and is_absent(new)

    def is_back(hunk: _Hunk) -> bool:
        """Whether the lines that the fix replaced are in their place, beside whatever lines."""
        changes = [one[1:] for one in hunk if one[0] != "equal"]
        removed = {line for start, end, _, _ in changes for line in range(start, end)}
        added = (fix[start:end] for _, _, start, end in changes if start < end)
        return bool(removed) and removed <= in_place and all(map(is_absent, added))

    def is_absent(added: Sequence[bytes]) -> bool:
        return _count(present, added) <= _count(parent, added)

    return bool(hunks) and all(is_as_it_was(hunk) or is_back(hunk) for hunk in hunks)


def _lines(git: Git, blob: str) -> list[bytes]:
    return [line.strip() for line in git.blob(blob).splitlines() if line.strip()]


def _count(lines: Sequence[bytes], run: Sequence[bytes]) -> int:
    return sum(lines[start : start + len(run)] == run for start in range(len(lines)))
