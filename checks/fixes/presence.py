"""Tells whether a commit holds a fix, or the code from before it."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from threading import Lock

from cachetools import LRUCache, cached

from flakewarden.checks.attempts import Blobs
from flakewarden.checks.repository.git import Git
from flakewarden.checks.semantic import Comparison, compare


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
    return bool(hunks) and all(
        _count(present, old) >= _count(parent, old) and _count(present, new) <= _count(parent, new)
        for hunk in hunks
        for old, new in [(parent[hunk[0][1] : hunk[-1][2]], fix[hunk[0][3] : hunk[-1][4]])]
    )


def _lines(git: Git, blob: str) -> list[bytes]:
    return [line.strip() for line in git.blob(blob).splitlines() if line.strip()]


def _count(lines: Sequence[bytes], run: Sequence[bytes]) -> int:
    return sum(lines[start : start + len(run)] == run for start in range(len(lines)))
