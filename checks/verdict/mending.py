"""The failures on a branch that a pull request would end by landing, or a deletion has ended."""

from collections.abc import Sequence, Set
from dataclasses import replace

from flakewarden.checks.repository.git import Git, UnknownCommit, contains
from flakewarden.checks.runs.history import FailingRow, History
from flakewarden.checks.runs.lanes import branch_lane
from flakewarden.checks.suspects.documents import is_document
from flakewarden.checks.verdict.facts import Facts

_COMMITS_BACK = 10


def with_mended(facts: Facts, histories: Sequence[History]) -> list[History]:
    """The histories as they will be once this pull request has landed.

    A breakage that looks like a recurrence would otherwise block its own revert.
    """
    fixed = {name for proof in facts.proofs for name in (proof.test, *proof.declared_for)}
    if not fixed:
        return list(histories)
    return [one if fixed.isdisjoint(one.names) else _mended(facts, one) for one in histories]


def _mended(facts: Facts, history: History) -> History:
    branch = branch_lane(facts.subject.branch)
    failing = [row for row in history.rows if row.is_open and row.run.lane == branch]
    if failing and not _has_gone(facts, history):
        failing = _mended_here(facts, history, failing)
    if not (ended := {row.id for row in failing}):
        return history
    rows = (replace(row, ended=True) if row.id in ended else row for row in history.rows)
    return replace(history, rows=tuple(rows))


def _has_gone(facts: Facts, history: History) -> bool:
    """Whether a decision has let the test go, and it no longer runs here.

    The commit that lands such a decision still has the test, and fails it once more.
    """
    suite, test = history.identity
    let_go = (row.test_id for row in facts.gate.decisions if row.test_id and row.coverage_lost)
    absent = suite in facts.after and not facts.after[suite].lists(test)
    return absent and any(map(history.answers_to, let_go))


def _mended_here(facts: Facts, history: History, failing: list[FailingRow]) -> list[FailingRow]:
    # Whoever claims a fix takes the failure for a flake, and has that fix to reproduce.
    claimed = any(history.answers_to(fix.test) for fix in facts.declarations.fixes)
    if facts.subject.pull is None or claimed or not _passes_here(facts, history):
        return []
    cells = {(run.suite, run.variant) for run in facts.runs}
    failing = [row for row in failing if (row.run.suite, row.run.variant) in cells]
    return failing if failing and _bears_on(facts, failing[0]) else []


def _passes_here(facts: Facts, history: History) -> bool:
    suite, test = history.identity
    failed = any(row.run.origin.head == facts.subject.commit for row in history.rows)
    return not failed and suite in facts.after and facts.after[suite].executed(test)


def _bears_on(facts: Facts, first: FailingRow) -> bool:
    """Whether it was tested on top of the failing commit, and changes what may have broken that."""
    git, commit = facts.git, first.run.commit
    paths = {path for path in facts.subject.paths if not is_document(path)}
    try:
        bears = first.file in paths or _goes_back(git, commit, facts.subject.head, paths)
        return bears and contains(git, facts.runs[-1].commit, commit)
    except UnknownCommit:
        return False


def _goes_back(git: Git, failing: str, head: str, paths: Set[str]) -> bool:
    """Whether it changes a file of the failing commit, or reverts one of a commit just before.

    CI runs only the last commit of a push.
    """
    commit = failing
    for _ in range(_COMMITS_BACK):
        if not (parents := git.commit(commit).parents):
            break
        for change in git.changes(parents[0], commit):
            if change.path in paths and (
                commit == failing or git.blob_id(head, change.path) == change.before
            ):
                return True
        commit = parents[0]
    return False
