"""The costly part of a judgement: each suspect's state, and whether it blocks."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, fields, replace

from flakewarden.checks.attempts import ATTEMPTS_PATH
from flakewarden.checks.fixes.proofs import Proof
from flakewarden.checks.gate.amendments import GateChange, amend
from flakewarden.checks.gate.files import GATE_PATHS, Gate, read_gate
from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.jobs.settling import settled
from flakewarden.checks.properties.replay import COUNTEREXAMPLES
from flakewarden.checks.runs.history import History
from flakewarden.checks.suspects.indictment import Scope
from flakewarden.checks.suspects.moves import follow, touches
from flakewarden.checks.verdict.deletions import without_deleted
from flakewarden.checks.verdict.elsewhere import listed, pull_flakes
from flakewarden.checks.verdict.explanations import Explainer
from flakewarden.checks.verdict.facts import Facts
from flakewarden.checks.verdict.mending import with_mended
from flakewarden.checks.verdict.model import Elsewhere, Suspect, Unconfirmed
from flakewarden.checks.verdict.properties import lease_problems_of_property
from flakewarden.checks.verdict.suspects import judge_suspects, unconfirmed, with_leased

# Every other fact is compared as it is, so that a new one cannot be forgotten.
_APART = {"git", "now", "head_age", "reporting", "scope", "histories"}


@dataclass(frozen=True, kw_only=True)
class Weighing:
    """What the evidence says of each test, with the facts that it was worked out from."""

    gate: Gate  # with this pull request's approved rows
    asks: tuple[GateChange, ...]
    histories: Sequence[History]  # under today's names
    shared: frozenset[str]
    suspects: Sequence[Suspect]
    unconfirmed: tuple[Unconfirmed, ...]
    elsewhere: tuple[Elsewhere, ...]
    repair: bool
    grounds: object
    lineages: Mapping[int, Set[str]]  # those that it asked for

    def holds_for(self, facts: Facts) -> bool:
        """Whether weighing these facts would come to the same."""
        return self.grounds == _grounds(facts) and all(
            facts.scope.lineage(pull) == was for pull, was in self.lineages.items()
        )


def weigh(facts: Facts) -> Weighing:
    grounds, lineage, lineages = _grounds(facts), facts.scope.lineage, dict[int, Set[str]]()
    gate, asks = amend(
        facts.git,
        facts.subject,
        facts.gate,
        facts.people,
        facts.lease_facts,
        lambda name: _spelling(facts, name),
        lambda lease: lease_problems_of_property(facts, lease),
    )
    scope = replace(facts.scope, lineage=lambda pull: lineages.setdefault(pull, lineage(pull)))
    facts = replace(facts, scope=scope)
    kept = without_deleted(facts, settled(facts.histories, facts.jobs))
    histories = follow(with_leased(facts, kept, gate), facts.moves, facts.present)
    histories = with_mended(facts, histories)
    flakes = pull_flakes(facts, histories, gate.decisions)
    facts = facts.sharing(flakes.shared)
    explainer = Explainer(facts, histories, gate.decisions)
    accounts = [explainer.account(history) for history in histories]
    proposed = [p for p in explainer.proofs if explainer.presence[p.attempt] == "proposed"]
    repair = _is_repair(facts, gate, histories, proposed)
    suspects = [
        replace(suspect, blocks=True) if _blocks(facts, suspect, repair=repair) else suspect
        for suspect in judge_suspects(facts, gate, accounts)
    ]
    return Weighing(
        gate=gate,
        asks=asks,
        histories=histories,
        shared=flakes.shared,
        suspects=suspects,
        unconfirmed=tuple(unconfirmed(facts, accounts)),
        elsewhere=tuple(listed(facts, histories, flakes, suspects)),
        repair=repair,
        grounds=grounds,
        lineages=lineages,
    )


def _grounds(facts: Facts) -> object:
    """All that a weighing reads. Git's objects never change, and only reports age with `now`."""
    return (
        [getattr(facts, field.name) for field in fields(facts) if field.name not in _APART],
        replace(facts.scope, lineage=Scope.lineage),
        [(one.identity, one.rows, one.passed, one.failed) for one in facts.histories],
        bool(facts.gate.policy.artifacts) and facts.now,
    )


def _blocks(facts: Facts, suspect: Suspect, *, repair: bool) -> bool:
    if suspect.state != "red":
        return False
    if facts.subject.pull is None or not suspect.wide or suspect.addressed:
        return True
    if repair:
        return False
    history = suspect.history
    return (
        facts.gate.policy.blocking == "repo"
        or (history.file or TestId.parse(history.identity.test).container) in facts.subject.paths
        or any(facts.scope.is_own(row.run) for row in history.rows)
    )


def _is_repair(
    facts: Facts, gate: Gate, histories: Sequence[History], fixes: Sequence[Proof]
) -> bool:
    subject, policy = facts.subject, gate.policy
    if not subject.paths:
        return False
    if not subject.paths.isdisjoint(GATE_PATHS):
        policies = [policy, read_gate(facts.git, subject.head).policy]
    else:
        policies = [policy]
    allowed: set[str | None] = {*GATE_PATHS}
    for one in policies:
        allowed |= {f".github/workflows/{one.reproduce.workflow}", *(s.path for s in one.shims)}
    for proof in fixes:
        allowed |= {blobs.path for blobs in (*proof.causes, proof.test_file) if blobs}
    for decision in gate.decisions:
        if decision.coverage_lost and decision.test_id:
            deleted = (history for history in histories if history.answers_to(decision.test_id))
            allowed |= {history.file for history in deleted if _is_deleted_here(facts, history)}
    moves = [moved.move for moved in facts.moves if moved.pull == subject.pull]
    return all(
        path in allowed
        or path.startswith((f"{ATTEMPTS_PATH}/", f"{COUNTEREXAMPLES}/"))
        or any(touches(move, path) for move in moves)
        for path in subject.paths
    )


def _is_deleted_here(facts: Facts, history: History) -> bool:
    suite, test = history.identity
    was = suite not in facts.before or facts.before[suite].lists(test)
    return was and (suite not in facts.after or not facts.after[suite].lists(test))


def _spelling(facts: Facts, name: str) -> str:
    suite, _, test = name.partition(":")
    name = test if suite in facts.present and not test.startswith(":") else name
    for moved in facts.moves:
        name = moved.move.apply(name) or name
    return name
