"""Failures on other bytes than a fix's parent, and whether its change can be applied there."""

from collections.abc import Sequence
from threading import Lock
from typing import Literal

from cachetools import LRUCache, cached

from flakewarden.checks.attempts import Blobs, Older
from flakewarden.checks.fixes.patching import Conflict, patched
from flakewarden.checks.repository.git import Git, UnknownCommit
from flakewarden.checks.runs.history import FailingRow

Obstacle = Literal["fork", "conflict"]


def on_parent_bytes(
    git: Git, row: FailingRow, causes: Sequence[Blobs], test_file: Blobs | None
) -> bool:
    """Whether the failure ran with these files exactly as the fix's parent had them."""
    try:
        return all(
            blobs.parent == _blob(git, row, blobs, test_file)
            for blobs in (*causes, *filter(None, [test_file]))
        )
    except UnknownCommit:
        return False


def older_of(
    git: Git, row: FailingRow, causes: Sequence[Blobs], test_file: Blobs | None
) -> Older | None:
    """The failure's commit, with its bytes. None if the commit is lost."""
    try:
        git.commit(row.run.commit)
        blobs = [_blob(git, row, cause, test_file) for cause in causes]
        own = row.blob if row.file or not test_file else _blob(git, row, test_file, test_file)
    except UnknownCommit:
        return None
    return Older(commit=row.run.commit, blobs=(*blobs, own), file=row.file)


def obstacle_to(
    git: Git, row: FailingRow, causes: Sequence[Blobs], older: Older
) -> Obstacle | None:
    """Why the fix's change cannot be run on this failure's commit, if it cannot."""
    if row.run.fork:
        return "fork"
    fits = all(_applies(git, *pair) for pair in zip(causes, older.blobs, strict=False))
    return None if fits else "conflict"


def _blob(git: Git, row: FailingRow, blobs: Blobs, test_file: Blobs | None) -> str | None:
    if blobs.path == row.file:
        return row.blob
    found = git.blob_id(row.run.commit, blobs.path)
    has_moved = found is None and blobs == test_file and blobs.parent is not None
    return row.blob if has_moved else found


@cached(LRUCache(4096), key=lambda git, *blobs: blobs, lock=Lock())
def _applies(git: Git, cause: Blobs, blob: str | None) -> bool:
    if cause.parent in (blob, cause.fix):
        return True
    try:
        patched(*(git.blob(id) if id else None for id in (cause.parent, cause.fix, blob)))
    except Conflict:
        return False
    return True
