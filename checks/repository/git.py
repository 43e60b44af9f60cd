"""What the rules may ask of a repository. GitHub and a local checkout both answer it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

# git's mode for a submodule, repeated until it makes a commit's id as long as a SHA-256.
_SUBMODULE = "160000" * 4
SUBMODULE_CONTENT = re.compile(rb"Subproject commit [0-9a-f]{40}\n")


class UnknownCommit(Exception):
    """The repository does not hold this commit, so nothing can be told about it."""


@dataclass(frozen=True)
class Commit:
    id: str
    tree: str
    parents: tuple[str, ...]
    message: str
    # GitHub logins. A local checkout, or an address that GitHub does not know, gives None.
    author: str | None = None
    committer: str | None = None


@dataclass(frozen=True)
class Change:
    """One path that differs between two trees, in content or mode. None means absent."""

    path: str
    before: str | None
    after: str | None


class Git(Protocol):
    """A repository's commits, trees and blobs, to read.

    Commits are given by full id. Each method raises UnknownCommit for one that is missing.
    To all but `files`, a submodule is a file that names its commit: see `submodule_id`.
    """

    def commit(self, commit: str) -> Commit: ...

    def blob_id(self, commit: str, path: str) -> str | None:
        """The id of the file at this path. None only when the commit is known to have none."""

    def blob(self, blob_id: str) -> bytes: ...

    def expect(self, blob_ids: Iterable[str | None]) -> None:
        """Says that these blobs may be read next, in this order, so that they can come in bulk."""

    def files(self, commit: str, folder: str) -> dict[str, str]:
        """Path to blob id, for every file at any depth below the folder."""

    def changes(self, before: str, after: str) -> Sequence[Change]:
        """Every path that differs between the two commits' trees, with no cap on their number."""

    def merge_base(self, one: str, other: str) -> str | None: ...

    def commits(self, base: str, head: str) -> Sequence[Commit]:
        """The commits that head has and base lacks, oldest first."""


def submodule_id(commit: str) -> str:
    """What stands for the blob id of a submodule at this commit, so that it can be a cause."""
    return _SUBMODULE + commit[:40]


def submodule_content(blob_id: str) -> bytes | None:
    """What git's own diffs show for a submodule. None if the id is a real blob's."""
    if not blob_id.startswith(_SUBMODULE):
        return None
    return f"Subproject commit {blob_id.removeprefix(_SUBMODULE)}\n".encode()


def read_file(git: Git, commit: str, path: str) -> bytes | None:
    blob_id = git.blob_id(commit, path)
    return None if blob_id is None else git.blob(blob_id)


def contains(git: Git, commit: str, ancestor: str) -> bool:
    """Whether `ancestor` is the commit itself or in its history."""
    return commit == ancestor or git.merge_base(ancestor, commit) == ancestor
