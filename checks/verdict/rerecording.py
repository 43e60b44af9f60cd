"""Which failures on other bytes a look at a fix re-records, and which it cannot reach."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from flakewarden.checks.attempts import Blobs, Older
from flakewarden.checks.attempts.renames import all_names
from flakewarden.checks.fixes.declared import DeclaredFix, blobs_of
from flakewarden.checks.fixes.older import obstacle_to, older_of, on_parent_bytes
from flakewarden.checks.fixes.presence import has_form
from flakewarden.checks.fixes.proofs import Proof, ran_with_fix
from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.jobs.reproduce import Look
from flakewarden.checks.repository.git import contains
from flakewarden.checks.runs.history import FailingRow, History
from flakewarden.checks.verdict.facts import Facts

_Bytes = tuple[str | None, ...]


@dataclass(frozen=True)
class Unreached:
    """Failures that need a decision, for one reason."""

    why: str  # lost, fork, conflict, cap, no-runner or refused
    rows: tuple[FailingRow, ...]
    said: str = ""  # by `reproduce`, of a pair that it refused


@dataclass(frozen=True, kw_only=True)
class Reach:
    """What becomes of the failures on other bytes."""

    waiting: tuple[FailingRow, ...] = ()  # for a look that is open or to come
    unreached: tuple[Unreached, ...] = ()
    due: tuple[Older, ...] = ()  # no look has been asked about them
    again: tuple[Older, ...] = ()  # asked about, and still standing


def reach(
    facts: Facts, history: History, rows: Sequence[FailingRow], fix: DeclaredFix | Proof
) -> Reach:
    """How far a fix reaches among these standing failures, which come oldest first."""
    git, policy, causes = facts.git, facts.gate.policy, fix.causes
    if policy.older_failures == "explain":
        return Reach()
    file = fix.test_file if isinstance(fix, Proof) else _test_file(facts, history, fix)
    unreached: dict[tuple[str, str], list[FailingRow]] = defaultdict(list)
    groups: dict[_Bytes, list[tuple[FailingRow, Older]]] = defaultdict(list)
    for row in reversed(rows):
        if on_parent_bytes(git, row, causes, file):
            continue
        if (older := older_of(git, row, causes, file)) is None:
            unreached["lost", ""].append(row)
        elif not _had(facts, fix, row):
            groups[older.blobs].append((row, older))

    pending, answers = _asked(facts, history, fix)
    waiting: list[FailingRow] = []
    due, again = list[Older](), list[Older]()
    for blobs, group in groups.items():
        theirs = [row for row, _ in group]
        obstacles = [obstacle_to(git, row, causes, older) for row, older in group]
        if None not in obstacles:
            unreached[str(obstacles[0]), ""] += theirs
            continue
        older = group[obstacles.index(None)][1]
        if blobs in pending:
            waiting += theirs
        elif blobs in answers:
            unreached[answers[blobs]] += theirs
            again.insert(0 if answers[blobs][0] == "cap" else len(again), older)
        elif not facts.has_runner and (
            isinstance(fix, Proof) or not policy.trust_committed_attempts
        ):
            unreached["no-runner", ""] += theirs
        else:
            due.append(older)
            fits = len(due) <= policy.reproduce.max_pairs
            (waiting if fits else unreached["cap", ""]).extend(theirs)
    return Reach(
        waiting=_oldest_first(waiting),
        unreached=tuple(
            Unreached(why, _oldest_first(found), said) for (why, said), found in unreached.items()
        ),
        due=tuple(due),
        again=tuple(again),
    )


def _oldest_first(rows: Sequence[FailingRow]) -> tuple[FailingRow, ...]:
    return tuple(sorted(rows, key=lambda row: row.run.id))


def _test_file(facts: Facts, history: History, claim: DeclaredFix) -> Blobs | None:
    """The test's file as the fix's parent has it, under whichever name it has had."""
    moves = facts.declarations.moves
    names = [
        name for one in (history.identity, *history.earlier) for name in all_names(one.test, moves)
    ]
    files = [row.file for row in reversed(history.rows) if row.file]
    named = [TestId.parse(name).container for name in names] if files else []
    found = (
        path for path in dict.fromkeys([*files, *named]) if facts.git.blob_id(claim.parent, path)
    )
    path = next(found, history.file)
    return blobs_of(facts.git, path, claim.parent, claim.fix) if path else None


def _had(facts: Facts, fix: DeclaredFix | Proof, row: FailingRow) -> bool:
    """Whether the test failed with the fix in, which leaves nothing to apply."""
    git, commit = facts.git, row.run.commit
    if isinstance(fix, Proof):
        return ran_with_fix(git, fix, row)
    return has_form(git, fix.causes, commit) or contains(git, commit, fix.fix)


def _asked(
    facts: Facts, history: History, fix: DeclaredFix | Proof
) -> tuple[set[_Bytes], dict[_Bytes, tuple[str, str]]]:
    """The bytes that an open look has, and what became of the others since the fix was accepted."""
    pending, answers, proven = set[_Bytes](), dict[_Bytes, tuple[str, str]](), False
    for look in facts.jobs_of(Look):
        if look.task.causes != fix.causes or not look.is_for(history):
            continue
        plan, proven = look.task.plan, proven or look.proof is not None
        if look.dispatch.is_open:
            pending |= {older.blobs for older in plan.older}
        if proven or look.dispatch.is_open:
            answers |= {
                older.blobs: ("cap", "") for older in plan.left if older.blobs not in answers
            }
        if proven and not look.dispatch.is_open:
            result = look.result
            said = {one.older.blobs: one.message for one in result.rerecorded} if result else {}
            usual = result.message if result and not result.accepted else "It was not run."
            answers |= {one.blobs: ("refused", said.get(one.blobs, usual)) for one in plan.older}
    for pair in fix.rerecorded if isinstance(fix, Proof) else ():
        answers.setdefault(pair.older.blobs, ("refused", pair.message))
    return pending, answers
