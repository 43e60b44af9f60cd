"""What an accepted reproduction explains."""

from dataclasses import dataclass, field
from typing import Literal

from flakewarden.checks.attempts import Blobs, Location
from flakewarden.checks.attempts.locations import showed
from flakewarden.checks.attempts.verdict import Rerecorded
from flakewarden.checks.fixes.older import older_of, on_parent_bytes
from flakewarden.checks.fixes.presence import has_form, is_undone
from flakewarden.checks.repository.git import Git, UnknownCommit, contains
from flakewarden.checks.repository.subject import Subject
from flakewarden.checks.runs.history import FailingRow, History

Presence = Literal["landed", "proposed", "absent", "changed", "reverted"]


@dataclass(frozen=True, kw_only=True)
class Proof:
    """An accepted attempt, cut down to what a verdict needs: the fix and the failures it ends."""

    attempt: str  # its digest
    test: str  # as claimed
    suite: str  # empty: any
    pull: int | None = None  # in which it was claimed
    by_runner: bool = False  # and not committed, so the App has its evidence
    fix: str
    causes: tuple[Blobs, ...]
    test_file: Blobs | None
    locations: tuple[Location, ...]
    rerecorded: tuple[Rerecorded, ...] = ()
    declared_for: tuple[str, ...] = ()  # the other tests that the same fix was claimed for
    landings: dict[str, str] = field(default_factory=dict, hash=False)  # branch to commit

    def is_for(self, history: History) -> bool:
        return history.answers_to(f"{self.suite}:{self.test}" if self.suite else self.test)

    def reproduced(self, history: History, row: FailingRow) -> bool:
        """Whether the runs without the fix showed this very failure, on any bytes."""
        older = (place for pair in self.rerecorded for place in pair.locations)
        return showed((*self.locations, *older), history, row)

    def shown_on_bytes_of(self, git: Git, row: FailingRow) -> tuple[Location, ...]:
        """Where the test failed, often enough, in the runs that had this failure's bytes."""
        if on_parent_bytes(git, row, self.causes, self.test_file):
            return self.locations
        older = older_of(git, row, self.causes, self.test_file) if self.rerecorded else None
        pairs = (pair for pair in self.rerecorded if older and pair.older.blobs == older.blobs)
        return tuple(place for pair in pairs for place in pair.locations)


def presence(git: Git, proof: Proof, subject: Subject) -> Presence:
    """Where the fix stands in the subject: landed, proposed, absent, changed or reverted."""
    own = any(cause.path in subject.paths for cause in proof.causes)
    at_head = own and has_form(git, proof.causes, subject.head)
    if at_head and not has_form(git, proof.causes, subject.start):
        return "proposed"
    if subject.branch not in proof.landings and not _holds(git, proof, subject.base, undone=True):
        return "changed" if subject.pull is not None and proof.pull == subject.pull else "absent"
    reverts = own and _lacks(git, proof, subject.head) and not _lacks(git, proof, subject.start)
    return "reverted" if reverts or _lacks(git, proof, subject.base) else "landed"


def ran_with_fix(git: Git, proof: Proof, row: FailingRow) -> bool:
    """Whether the failure happened with the fix in. True as well where that cannot be told."""
    if on_parent_bytes(git, row, proof.causes, None):
        return False
    try:
        git.commit(row.run.commit)
        return _holds(git, proof, row.run.commit, undone=False)
    except UnknownCommit:
        return True


def _lacks(git: Git, proof: Proof, commit: str) -> bool:
    return is_undone(git, proof.causes, commit)


def _holds(git: Git, proof: Proof, commit: str, *, undone: bool) -> bool:
    """Whether the commit has the fix, by content or by ancestry.

    With `undone`, a fix that was reverted since counts too.
    """
    if has_form(git, proof.causes, commit):
        return True
    if not undone and _lacks(git, proof, commit):
        return False
    for ancestor in (*proof.landings.values(), proof.fix):
        try:
            if contains(git, commit, ancestor):
                return True
        except UnknownCommit:
            continue  # a commit that GitHub has dropped is no ancestor of one that it holds
    return False
