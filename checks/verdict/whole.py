"""From the suspects to the check's conclusion: who is blocked, and who is let through."""

from collections.abc import Sequence
from dataclasses import replace

from checks.amendments import amend
from checks.approvals import Consent, consent
from checks.attempts import ATTEMPTS_PATH
from checks.fixes.proofs import Proof
from checks.gate import GATE_PATHS, Gate, read_gate
from checks.history import History
from checks.moves import file_of, follow, touches
from checks.properties.replay import COUNTEREXAMPLES
from checks.reasons import because
from checks.surveys import settled
from checks.verdict.case import Case
from checks.verdict.claims import claim_states
from checks.verdict.explanations import Explainer
from checks.verdict.model import Suspect, Verdict
from checks.verdict.properties import check_properties, lease_problems_of_property
from checks.verdict.reviewing import review_patch
from checks.verdict.suspects import judge_suspects, unconfirmed, with_leased

_ORDER = {"red": 0, "owned": 1, "explained": 2}


def judge(case: Case) -> Verdict:
    gate, asks = amend(
        case.git,
        case.subject,
        case.gate,
        case.people,
        case.lease_facts,
        lambda name: _spelling(case, name),
        lambda lease: lease_problems_of_property(case, lease),
    )
    histories = with_leased(case, settled(case.histories, case.surveys), gate)
    histories = follow(histories, case.moves, case.present)
    explainer = Explainer(case, histories, gate.decisions)
    accounts = [explainer.account(history) for history in histories]
    proposed = [p for p in explainer.proofs if explainer.presence[p.attempt] == "proposed"]
    repair = _is_repair(case, gate, histories, proposed)
    suspects = [
        replace(suspect, blocks=_blocks(case, suspect, repair=repair))
        for suspect in judge_suspects(case, gate, accounts)
    ]
    claims = tuple(claim_states(case, gate, histories, suspects))
    review = review_patch(case, gate, histories, suspects, claims)
    properties = check_properties(case, suspects)
    broken = [
        because("unreadable", path=path, cause=cause)
        for path, cause in gate.broken.items()
        if not repair or path in case.subject.paths
    ]
    verdict = Verdict(
        conclusion=None,
        gate=gate,
        suspects=tuple(sorted(suspects, key=lambda s: (_ORDER[s.state], not s.blocks, s.name))),
        unconfirmed=tuple(unconfirmed(case, accounts)),
        claims=claims,
        findings=review.findings,
        shared=review.shared,
        fix_consent=review.consent,
        falsified=properties.falsified,
        drift_consent=properties.drift,
        asks=asks,
        faults=(*broken, *case.reporting.faults, *review.faults, *properties.faults),
        awaited=case.reporting.awaited,
        notes=(*case.declarations.warnings, *case.notes, *case.reporting.notes),
        repair=repair,
        override=case.override,
        override_consent=_override_consent(case),
    )
    return _concluded(verdict)


def _concluded(verdict: Verdict) -> Verdict:
    if verdict.override_consent.by:
        return replace(verdict, conclusion="neutral")
    if verdict.awaited:
        return verdict
    waiting = any(not ask.granted for ask in verdict.asks)
    if verdict.faults or waiting or any(suspect.blocks for suspect in verdict.suspects):
        observed = verdict.gate.policy.mode == "observe"
        return replace(verdict, conclusion="neutral" if observed else "failure", observed=observed)
    clean = all(suspect.state == "explained" for suspect in verdict.suspects)
    return replace(verdict, conclusion="success" if clean else "neutral")


def _blocks(case: Case, suspect: Suspect, *, repair: bool) -> bool:
    if suspect.state != "red":
        return False
    if case.subject.pull is None or not suspect.wide or suspect.addressed:
        return True
    if repair:
        return False
    history = suspect.history
    return (
        case.gate.policy.blocking == "repo"
        or (history.file or file_of(history.identity.test)) in case.subject.paths
        or any(case.scope.is_own(row.run) for row in history.rows)
    )


def _is_repair(
    case: Case, gate: Gate, histories: Sequence[History], fixes: Sequence[Proof]
) -> bool:
    subject, policy = case.subject, gate.policy
    if not subject.paths:
        return False
    if not subject.paths.isdisjoint(GATE_PATHS):
        policies = [policy, read_gate(case.git, subject.head).policy]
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
            allowed |= {history.file for history in deleted if _is_deleted_here(case, history)}
    moves = [moved.move for moved in case.moves if moved.pull == subject.pull]
    return all(
        path in allowed
        or path.startswith((f"{ATTEMPTS_PATH}/", f"{COUNTEREXAMPLES}/"))
        or any(touches(move, path) for move in moves)
        for path in subject.paths
    )


def _is_deleted_here(case: Case, history: History) -> bool:
    suite, test = history.identity
    was = suite not in case.before or test in case.before[suite].inventory
    return was and (suite not in case.after or test not in case.after[suite].inventory)


def _override_consent(case: Case) -> Consent:
    if (override := case.override) is None:
        return Consent()
    return consent(
        replace(case.people, involved=case.people.involved | {override.requester.lower()}),
        lambda approval: approval.head == override.head and approval.at > override.at,
        maintainer=True,
        allow_own=not case.gate.policy.second_person,
    )


def _spelling(case: Case, name: str) -> str:
    suite, _, test = name.partition(":")
    name = test if suite in case.present and not test.startswith(":") else name
    for moved in case.moves:
        name = moved.move.apply(name) or name
    return name
