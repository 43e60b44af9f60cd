"""From the suspects' states to the check's conclusion."""

from dataclasses import replace

from flakewarden.checks.gate.approvals import Consent, consent
from flakewarden.checks.reasons import because
from flakewarden.checks.verdict.claims import claim_states
from flakewarden.checks.verdict.facts import Facts
from flakewarden.checks.verdict.model import Verdict
from flakewarden.checks.verdict.properties import check_properties
from flakewarden.checks.verdict.reviewing import PatchReview, review_patch
from flakewarden.checks.verdict.screening import judge_screening
from flakewarden.checks.verdict.weighing import Weighing, weigh

_ORDER = {"red": 0, "owned": 1, "explained": 2}


def judge(facts: Facts, *, with_review: bool = True) -> Verdict:
    """The verdict on one subject.

    The check, the command line, the pages and the API all show this. The review takes as long as
    the patch is large, and no suspect's state depends on it, so a receipt does without.
    """
    return verdict_of(facts, weigh(facts), with_review=with_review)


def verdict_of(facts: Facts, weighed: Weighing, *, with_review: bool = True) -> Verdict:
    """The rest of a judgement, after a weighing that holds for these facts."""
    facts, gate, repair = facts.sharing(weighed.shared), weighed.gate, weighed.repair
    histories, suspects = weighed.histories, weighed.suspects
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
        unconfirmed=weighed.unconfirmed,
        elsewhere=weighed.elsewhere,
        claims=claims,
        findings=review.findings,
        shared=review.shared,
        fix_consent=review.consent,
        falsified=properties.falsified,
        drift_consent=properties.drift,
        asks=weighed.asks,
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


def _override_consent(facts: Facts) -> Consent:
    if (override := facts.override) is None:
        return Consent()
    return consent(
        replace(facts.people, involved=facts.people.involved | {override.requester.lower()}),
        lambda approval: approval.head == override.head and approval.at > override.at,
        maintainer=True,
        allow_own=not facts.gate.policy.second_person,
    )
