"""Reproduced failures that are seen again with the fix in."""

from collections.abc import Sequence
from dataclasses import dataclass

from flakewarden.checks.fixes.proofs import Proof, ran_with_fix
from flakewarden.checks.repository.git import Git, UnknownCommit, read_file
from flakewarden.checks.runs.breakage import plain_breakage
from flakewarden.checks.runs.history import FailingRow, History
from flakewarden.checks.signatures import Assertion
from flakewarden.checks.suspects.indictment import Scope, indictments_of


@dataclass(frozen=True)
class Recurrence:
    """A reproduced failure that was seen again with the fix in."""

    history: History
    row: FailingRow
    wide: bool
    certain: bool  # otherwise it is only listed

    def reopens(self, row: FailingRow) -> bool:
        alike = row.digest == self.row.digest or row.location == self.row.location
        kind = Assertion.parse(row.assertion).kind
        alike = alike or (bool(kind) and kind == Assertion.parse(self.row.assertion).kind)
        return self.certain and (alike or not row.has_text or not self.row.has_text)


def recurrences(
    git: Git, proof: Proof, histories: Sequence[History], proofs: Sequence[Proof], scope: Scope
) -> list[Recurrence]:
    """The reproduced failure, seen again with the fix in, in any test that it was declared for.

    Those that may yet turn out to be plain breakage come last.
    """
    siblings = [other for other in proofs if other.causes == proof.causes]
    digests = {digest for place in proof.locations for digest in place.digests}
    found = []
    for history in histories:
        own = [other for other in siblings if other.is_for(history)]
        if not own and not any(map(history.answers_to, proof.declared_for)):
            continue
        indicting = {one.row.id: one.wide for one in indictments_of(history, scope)}
        broken = plain_breakage(history.rows, scope.believes)
        for row in history.rows:
            if row.id in broken and row.id not in indicting:
                continue
            if row.id not in indicting and not scope.reaches(row.run):
                continue
            again = any(p.reproduced(history, row) for p in own) if own else row.digest in digests
            again = again or any(_fails_alike(git, one, histories, row) for one in own or [proof])
            if again and ran_with_fix(git, proof, row):
                on_branch = scope.is_on_branch(row.run)
                wide = on_branch or indicting.get(row.id, False)
                found.append(Recurrence(history, row, wide, on_branch or row.id in indicting))
    return sorted(found, key=lambda recurrence: recurrence.row.is_open)


def _fails_alike(git: Git, proof: Proof, histories: Sequence[History], row: FailingRow) -> bool:
    """Whether a reproduced assertion failed, wherever later edits have moved its line."""
    failed = Assertion.parse(row.assertion)
    shown = (Assertion.parse(one) for place in proof.locations for one in place.assertions)
    if not (lines := {one.line for one in shown if one.kind == failed.kind}):
        return False
    # Two assertions that say the same are told apart by their source. Without it they may be one.
    parent = proof.test_file and proof.test_file.parent
    earlier = (one for history in histories if proof.is_for(history) for one in history.rows)
    as_parent = next((one for one in earlier if parent and one.blob == parent), None)
    if not as_parent or not (source := _source(git, row, failed.line)):
        return True
    return any(_source(git, as_parent, line) in (source, b"") for line in lines)


def _source(git: Git, row: FailingRow, line: str) -> bytes:
    """A line of the test's file where it failed, without spaces. Empty if it cannot be read."""
    try:
        text = read_file(git, row.run.commit, row.file) if row.file and line else None
    except UnknownCommit:
        return b""
    found = text.splitlines()[int(line) - 1 : int(line)] if text else []
    return b"".join(b"".join(found).split())
