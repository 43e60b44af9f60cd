"""Holds declared moves against the inventories, and keeps those that are borne out."""

from flakewarden.checks.fixes.declared import Declarations
from flakewarden.checks.gate.approvals import People, consent
from flakewarden.checks.gate.files import read_gate
from flakewarden.checks.reasons import Reason, because
from flakewarden.checks.repository.subject import Subject
from flakewarden.checks.suspects.moves import Inventories, RecordedMove, verify
from flakewarden.checks.verdict import Facts
from flakewarden.handlers.ports.records import DeclaredMove, PullState, key_of
from flakewarden.handlers.warden import Warden


def moves_for(
    warden: Warden,
    subject: Subject,
    state: PullState | None,
    declared: Declarations,
    people: People,
    before: Inventories,
    after: Inventories,
) -> tuple[list[RecordedMove], list[Reason]]:
    """The moves that count for this subject, oldest first, and why any of its own does not."""
    stored = warden.moves.all()
    queued = subject.commit != subject.head and warden.groups.get(subject.commit)
    counting = {group.pull for group in warden.groups.all()} if queued else set()
    for other in warden.pulls.some({moved.pull for moved in stored} - {None}):
        if other.pull.state == "merged" and warden.judged([other.pull.target]):
            counting.add(other.pull.number)
    moves = [moved for moved in stored if moved.pull is None or moved.pull in counting]
    notes: list[Reason] = []
    if state is None:
        pushed = [DeclaredMove(move, warden.now) for move in declared.moves]
        moves += _verified(warden, subject, pushed, people, {}, after)[0]
    elif state.pull.number not in counting:
        own, notes = _verified(warden, subject, list(state.moves), people, before, after)
        moves += own
    first = {key_of(moved): moved for moved in reversed(moves)}
    return sorted(first.values(), key=lambda moved: moved.recorded_at), notes


def keep_moves(warden: Warden, facts: Facts) -> None:
    subject = facts.subject
    if subject.commit != subject.head:  # the queue inherits them
        return
    own = [moved for moved in facts.moves if moved.pull == subject.pull]
    stored = warden.moves.all(str(subject.pull))
    for moved in stored:
        if moved not in own:
            warden.moves.remove(key_of(moved))
    for moved in own:
        if moved not in stored:
            warden.moves.put(moved)


def _verified(
    warden: Warden,
    subject: Subject,
    declared: list[DeclaredMove],
    people: People,
    before: Inventories,
    after: Inventories,
) -> tuple[list[RecordedMove], list[Reason]]:
    if not declared:
        return [], []
    if not after:
        return [], [because("move-awaits-run", move=one.move) for one in declared]
    failed = warden.ledger.failures.identities()
    own = not read_gate(warden.remote, subject.base).policy.second_person
    moves, notes = [], []
    for one in declared:
        found = verify(one.move, before, after, failed)
        if isinstance(found, Reason):
            notes.append(found)
            continue
        given = consent(
            people,
            lambda approval, since=one.at: approval.at >= since,  # type: ignore[misc]
            maintainer=False,
            allow_own=own,
        )
        moves += [
            RecordedMove(
                move=found[0],
                source=source,
                destination=destination,
                pull=subject.pull,
                recorded_at=one.at,
                approved=given.by is not None,
            )
            for source, destination in found[1]
        ]
        notes.append(because("move-recorded", move=one.move))
    return moves, notes
