"""The review of a pull request's patch, and what its claimed fixes owe besides their looks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from threading import Lock

from cachetools import LRUCache, cached

from flakewarden.checks.gate.approvals import Approval, Consent, consent
from flakewarden.checks.gate.files import Gate
from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.jobs.diagnose import diagnosed
from flakewarden.checks.jobs.suite import SuiteJob
from flakewarden.checks.reasons import Reason, because
from flakewarden.checks.repository.git import Git, UnknownCommit
from flakewarden.checks.review import Finding, KnownTest, PatchFacts, Rule, review
from flakewarden.checks.runs.history import History, Identity
from flakewarden.checks.verdict.facts import Facts
from flakewarden.checks.verdict.model import ClaimState, SharedCause, Suspect

_ACCEPTABLE = (Rule.SLEEP, Rule.LOOSENED_ASSERTION)


@dataclass(frozen=True)
class PatchReview:
    """What the review adds to a verdict."""

    findings: tuple[Finding, ...] = ()
    shared: tuple[SharedCause, ...] = ()
    faults: tuple[Reason, ...] = ()
    consent: Consent | None = None  # to a claimed fix's shortcomings; None if it has none


def review_patch(
    facts: Facts,
    gate: Gate,
    histories: Sequence[History],
    suspects: Sequence[Suspect],
    claims: Sequence[ClaimState],
) -> PatchReview:
    subject = facts.subject
    shared = [*_claimed_together(facts, suspects, claims), *_diagnosed_together(facts, suspects)]
    if subject.pull is None:
        return PatchReview(shared=tuple(one for one in shared if not one.fix))
    open_ones = [suspect for suspect in suspects if suspect.state != "explained"]
    told = PatchFacts(
        suspects=tuple(_known(suspect.history) for suspect in open_ones),
        claimed=tuple(_claimed(claim, histories) for claim in claims),
        leased=tuple(s.history.identity.test for s in open_ones if s.covers is not None),
        decided_deletions=tuple(d.test_id for d in gate.decisions if d.test_id and d.coverage_lost),
        moves=(*facts.declarations.moves, *(moved.move for moved in facts.moves)),
        shims=tuple(shim.path for shim in gate.policy.shims),
    )
    findings = _review(facts.git, subject.start, subject.head, told)
    if any(reason.code == "deleted" for suspect in suspects for reason in suspect.reasons):
        findings = [one for one in findings if one.rule != Rule.DELETED_TEST]  # said already
    owed = [because("shared-cause", shared=one) for one in shared if one.fix and not one.passed]
    given = next((claim.consent for claim in claims if claim.consent), None)
    if owed or any(one.blocking and one.rule in _ACCEPTABLE for one in findings):
        files = {test.file or TestId.parse(test.id).container for test in told.claimed}
        given = consent_to_fix(facts, files)
    if given and given.by:
        findings = [replace(f, blocking=False) if f.rule in _ACCEPTABLE else f for f in findings]
        owed = []
    faults = [because("finding", finding=one) for one in findings if one.blocking]
    return PatchReview(tuple(findings), tuple(shared), (*faults, *owed), given)


@cached(LRUCache(2048), key=lambda git, *rest: rest, lock=Lock())
def _review(git: Git, start: str, head: str, told: PatchFacts) -> list[Finding]:
    return review(git, start, head, told)


def _known(history: History) -> KnownTest:
    return KnownTest(history.identity.test, history.file, history.identity.suite)


def _claimed(claim: ClaimState, histories: Sequence[History]) -> KnownTest:
    file = next((one.file for one in histories if one.answers_to(claim.claim.test)), None)
    return KnownTest(claim.identity.test, file, claim.identity.suite)


def consent_to_fix(facts: Facts, files: set[str]) -> Consent:
    """A second person's word, given since these files and the claimed causes last changed."""
    files = files | {cause.path for claim in facts.declarations.fixes for cause in claim.causes}

    def is_current(approval: Approval) -> bool:
        try:
            since = facts.git.changes(approval.head, facts.subject.head) if approval.head else None
        except UnknownCommit:
            return False
        return since is not None and files.isdisjoint(change.path for change in since)

    own = not facts.gate.policy.second_person
    return consent(facts.people, is_current, maintainer=False, allow_own=own)


def _claimed_together(
    facts: Facts, suspects: Sequence[Suspect], claims: Sequence[ClaimState]
) -> Iterator[SharedCause]:
    groups: dict[tuple[str, str, str], list[ClaimState]] = defaultdict(list)
    for state in claims:
        is_suspect = any(one.history.answers_to(state.claim.test) for one in suspects)
        for cause in state.claim.causes if is_suspect and not state.claim.refusal else ():
            groups[state.identity.suite, state.claim.mechanism, cause.path].append(state)
    seen = set()
    for (_, mechanism, path), group in groups.items():
        tests = tuple(state.identity for state in group)
        if len(group) < 2 or tests in seen:
            continue
        seen.add(tests)
        # Keyed by bytes like a claim, so that a rebase needs no second run.
        fix = tuple(sorted({f"{c.path} {c.fix}" for state in group for c in state.claim.causes}))
        job = next((one for one in reversed(facts.jobs_of(SuiteJob)) if one.about == fix), None)
        failing = _failing(job, tests, suspects)
        yield SharedCause(
            mechanism=mechanism, path=path, tests=tests, fix=fix, job=job, failing=failing
        )


def _failing(
    job: SuiteJob | None, fixed: Sequence[Identity], suspects: Sequence[Suspect]
) -> tuple[str, ...] | None:
    """The tests that failed in the check of the suite, or None while it has no result.

    Other suspects are left out: their flakiness is their own affair.
    """
    found = job.result.suite if job else None
    if found is None or found.ended != "finished":
        return None
    others = {
        suspect.history.identity.test
        for suspect in suspects
        if suspect.state != "explained" and not any(suspect.history.answers_to(t) for _, t in fixed)
    }
    failed = {*found.failed_in_order, *found.failed_shuffled, *found.failed_alone}
    return tuple(sorted(failed - others))


def _diagnosed_together(facts: Facts, suspects: Sequence[Suspect]) -> Iterator[SharedCause]:
    groups: dict[tuple[str, str], list[Identity]] = defaultdict(list)
    for suspect in suspects:
        identity = suspect.history.identity
        found = suspect.state != "explained" and diagnosed(facts.diagnoses, identity)
        if found and found.mechanism and found.causes and not suspect.addressed:
            groups[found.mechanism, found.causes[0]].append(identity)
    for (mechanism, path), tests in groups.items():
        if len(tests) > 1:
            yield SharedCause(mechanism=mechanism, path=path, tests=tuple(tests))
