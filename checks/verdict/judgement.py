"""From the suspects to the check's conclusion: who is blocked, and who is let through."""

from collections.abc import Sequence
from dataclasses import replace

from flakewarden.checks.attempts import ATTEMPTS_PATH
from flakewarden.checks.fixes.proofs import Proof
from flakewarden.checks.gate.amendments import amend
from flakewarden.checks.gate.approvals import Consent, consent
from flakewarden.checks.gate.files import GATE_PATHS, Gate, read_gate
from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.jobs.settling import settled
from flakewarden.checks.properties.replay import COUNTEREXAMPLES
from flakewarden.checks.reasons import because
from flakewarden.checks.runs.history import History
from flakewarden.checks.suspects.moves import follow, touches
from flakewarden.checks.verdict.claims import claim_states
from flakewarden.checks.verdict.deletions import without_deleted
from flakewarden.checks.verdict.elsewhere import listed, pull_flakes
from flakewarden.checks.verdict.explanations import Explainer
from flakewarden.checks.verdict.facts import Facts
from flakewarden.checks.verdict.mending import with_mended
from flakewarden.checks.verdict.model import Suspect, Verdict
from flakewarden.checks.verdict.properties import check_properties, lease_problems_of_property
from flakewarden.checks.verdict.reviewing import PatchReview, review_patch
from flakewarden.checks.verdict.screening import judge_screening
from flakewarden.checks.verdict.suspects import judge_suspects, unconfirmed, with_leased

_ORDER = {"red": 0, "owned": 1, "explained": 2}


def judge(facts: Facts, *, with_review: bool = True) -> Verdict:
    """The verdict on one subject.

    The check, the command line, the pages and the API all show this. The review takes as long as
    the patch is large, and no suspect's state depends on it, so a receipt does without.
    """
    gate, asks = amend(
        facts.git,
        facts.subject,
        facts.gate,
        facts.people,
        facts.lease_facts,
        lambda name: _spelling(facts, name),
        lambda lease: lease_problems_of_property(facts, lease),
    )
    kept = without_deleted(facts, settled(facts.histories, facts.jobs))
    histories = follow(with_leased(facts, kept, gate), facts.moves, facts.present)
    histories = with_mended(facts, histories)
    flakes = pull_flakes(facts, histories, gate.decisions)
    if flakes.shared:
        facts = replace(facts, scope=replace(facts.scope, shared=flakes.shared))
    explainer = Explainer(facts, histories, gate.decisions)
    accounts = [explainer.account(history) for history in histories]
    proposed = [p for p in explainer.proofs if explainer.presence[p.attempt] == "proposed"]
    repair = _is_repair(facts, gate, histories, proposed)
    suspects = [
        replace(suspect, blocks=_blocks(facts, suspect, repair=repair))
        for suspect in judge_suspects(facts, gate, accounts)
    ]
    claims = tuple(claim_states(facts, gate, histories, suspects))
    review = PatchReview()
    if with_review:
        review = review_patch(facts, gate, histories, suspects, claims)
    properties = check_properties(facts, suspects)
    screening = judge_screening(facts, suspects)
    latent = [because("latent", test=test) for test in sorted(screening.blocking)]
    broken = [
        because("unreadable", path=path, cause=cause)
        for path, cause in gate.broken.items()
        if not repair or path in facts.subject.paths
    ]
    verdict = Verdict(
        conclusion=None,
        gate=gate,
        suspects=tuple(sorted(suspects, key=lambda s: (_ORDER[s.state], not s.blocks, s.name))),
        unconfirmed=tuple(unconfirmed(facts, accounts)),
        elsewhere=tuple(listed(facts, histories, flakes, suspects)),
        claims=claims,
        findings=review.findings,
        shared=review.shared,
        fix_consent=review.consent,
        falsified=properties.falsified,
        drift_consent=properties.drift,
        asks=asks,
        faults=(*broken, *facts.reporting.faults, *review.faults, *properties.faults, *latent),
        screening=screening,
        awaited=facts.reporting.awaited,
        notes=(*facts.declarations.warnings, *facts.notes, *facts.reporting.notes),
        doubts=facts.reporting.doubts,
        untested=facts.reporting.untested,
        repair=repair,
        override=facts.override,
        override_consent=_override_consent(facts),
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
    if (screening := verdict.screening).waits:
        return verdict
    clean = all(suspect.state == "explained" for suspect in verdict.suspects)
    is_known = screening.is_whole and not (verdict.untested or verdict.doubts or screening.latent)
    return replace(verdict, conclusion="success" if clean and is_known else "neutral")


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


def _override_consent(facts: Facts) -> Consent:
    if (override := facts.override) is None:
        return Consent()
    return consent(
        replace(facts.people, involved=facts.people.involved | {override.requester.lower()}),
        lambda approval: approval.head == override.head and approval.at > override.at,
        maintainer=True,
        allow_own=not facts.gate.policy.second_person,
    )


def _spelling(facts: Facts, name: str) -> str:
    suite, _, test = name.partition(":")
    name = test if suite in facts.present and not test.startswith(":") else name
    for moved in facts.moves:
        name = moved.move.apply(name) or name
    return name
