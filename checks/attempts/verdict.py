"""The one judgement of an attempt, which `reproduce` and the App both make from its runs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from flakewarden.checks.attempts import bar
from flakewarden.checks.attempts.files import encode, evidence_of, path_of
from flakewarden.checks.attempts.locations import Location, locations_of
from flakewarden.checks.attempts.model import (
    Acceptance,
    Attempt,
    Evidence,
    Older,
    Rerecording,
    RunOutcome,
    Side,
    VerifiedAttempt,
    count_runs,
)
from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.identity.names import names_test
from flakewarden.checks.signatures import MASKING

AttemptReason = Literal[
    "accepted",
    "fix-failed",
    "fix-skipped",
    "fix-absent",
    "fix-timed-out",
    "parent-skipped",
    "parent-absent",
    "not-reproduced",
    "too-few-failures",
    "too-few-runs",
    "too-many-looks",
    "shim-not-enough",
    "incomplete",
    "unverified",
    "cancelled",
    "set-up-failed",
    "wrong-code",
    "not-semantic",
    "bad-request",
    "no-effect",
    "review-blocks",
    "assertion-gone",
    "assertion-not-run",
    "failure-not-reported",
    "conflict",
    "lost-commit",
]

_STOPPED: dict[str, tuple[AttemptReason, str]] = {
    "cancelled": ("cancelled", "The attempt was cancelled."),
    "set-up-failed": ("set-up-failed", "The set-up failed."),
    "wrong-code": ("wrong-code", "The code under test did not come from the worktree."),
    "not-semantic": ("not-semantic", "The fix changes no code."),
    "bad-request": ("bad-request", "The request cannot be run."),
    "no-effect": ("no-effect", "A condition took no effect."),
    "fix-skips": ("fix-skipped", "The fix skips the test, and a skip is not a pass."),
    "fix-deletes": ("fix-absent", "The fix deletes the test."),
    "review-blocks": ("review-blocks", "The review of the patch blocks the fix."),
    "conflict": ("conflict", "The fix's change does not apply there."),
    "lost-commit": ("lost-commit", "The commit cannot be fetched."),
}
_ON_THE_FIX: dict[RunOutcome, tuple[AttemptReason, str]] = {
    "failed": ("fix-failed", "The test still fails on the fix."),
    "skipped": ("fix-skipped", "The test is skipped on the fix, and a skip is not a pass."),
    "absent": ("fix-absent", "The test is absent from the fix's report, which is not a pass."),
    "timed-out": ("fix-timed-out", "The test timed out on the fix."),
}
_ON_THE_PARENT: dict[RunOutcome, tuple[AttemptReason, str]] = {
    "skipped": ("parent-skipped", "The test is skipped on the parent, so it cannot fail there."),
    "absent": ("parent-absent", "The test is absent from the parent's report."),
}


@dataclass(frozen=True, kw_only=True)
class AttemptVerdict:
    """Whether an attempt shows that the fix works, why, and the figures behind that."""

    reason: AttemptReason
    message: str  # plain sentences; only an attempt's `detail` brings users' text into them
    look: int
    probability: float | None = None  # of the location that failed most
    runs_needed: int | None = None  # a side, for 90% power at the next look
    remaining_rate: float | None = None  # on acceptance: the rate is below this (95% confidence)
    locations: tuple[Location, ...] = ()  # those that meet the bar
    unshown: tuple[str, ...] = ()  # what the framework could not show of the test's teeth
    rerecorded: tuple["Rerecorded", ...] = ()

    @property
    def accepted(self) -> bool:
        return self.reason == "accepted"


@dataclass(frozen=True, kw_only=True)
class Rerecorded:
    """What came of one re-recording. It explains the failures at its locations, if it has any."""

    older: Older
    message: str
    locations: tuple[Location, ...] = ()


def judge_attempt(kept: VerifiedAttempt, look: int, policy: Policy) -> AttemptVerdict:
    """Judges an attempt from its runs, and trusts nothing that it concluded itself.

    `look` is the caller's own count.
    """
    if kept.problems:
        message = f"The attempt does not verify ({kept.problems[0]})."
        return AttemptVerdict(reason="unverified", message=message, look=look)
    verdict = _judge(kept.attempt, kept.evidence, look, policy)
    if verdict.accepted and not kept.recorded:
        return AttemptVerdict(
            reason="unverified", message="The attempt names no record.", look=look
        )
    return verdict


def seal(
    attempt: Attempt, evidence: Mapping[str, Evidence], policy: Policy
) -> tuple[str, dict[str, bytes]]:
    """The attempt's digest and its files, with a record if accepted. The attempt comes last."""
    named = {digest: evidence[digest] for digest in evidence_of(attempt)}
    files = {path_of(Evidence, digest): encode(one)[1] for digest, one in named.items()}
    verdict = _judge(attempt, evidence, attempt.look, policy)
    if verdict.accepted:
        record = Acceptance(
            attempt=attempt.id,
            test=attempt.test,
            parent=attempt.parent,
            fix=attempt.fix,
            causes=attempt.causes,
            look=attempt.look,
            counts=attempt.counts,
            masking=MASKING,
            locations=verdict.locations,
            unshown=verdict.unshown,
        )
        digest, content = encode(record)
        files[path_of(Acceptance, digest)] = content
        attempt = replace(attempt, records=(digest,))
    digest, content = encode(attempt)
    return digest, {**files, path_of(Attempt, digest): content}


def one_run_is_enough(shim: str | None, test: str, suite: str, look: int, policy: Policy) -> bool:
    """Whether one run a side will do: on a first look, under a shim registered for the test."""
    return look == 1 and any(
        registered.sha256 == shim and names_test(name, suite, test)
        for registered in policy.shims
        for name in registered.tests
    )


def refusal_is_certain(failed: int, remaining: int, planned: int, look: int) -> bool:
    """Whether the parent misses the bar even if each remaining run fails where most have."""
    return not bar.meets_bar(planned, failed + remaining, look)


def _outcomes(attempt: Attempt, side: Side) -> list[RunOutcome]:
    return [run.outcome for run in attempt.runs if run.side == side]


def _judge(
    attempt: Attempt, evidence: Mapping[str, Evidence], look: int, policy: Policy
) -> AttemptVerdict:
    verdict, teeth = judge_runs(attempt, evidence, look, policy), attempt.teeth
    if not verdict.accepted or attempt.schema == 1:
        return verdict
    if teeth is None:
        message = "The test was not examined on the fix."
        return AttemptVerdict(reason="incomplete", message=message, look=look)
    if teeth.fault and teeth.refuses(accepted=attempt.accepted_by is not None):
        return AttemptVerdict(reason=teeth.fault, message=teeth.detail, look=look)

    def rerecorded(one: Rerecording) -> Rerecorded:
        counts = count_runs(one.runs)
        pair = replace(attempt, ended=one.ended, detail=one.detail, runs=one.runs, counts=counts)
        found = judge_runs(pair, evidence, look, policy)
        return Rerecorded(older=one.older, message=found.message, locations=found.locations)

    unshown = f" Not shown: {'; '.join(teeth.unshown)}." if teeth.unshown else ""
    return replace(
        verdict,
        message=verdict.message + unshown,
        unshown=teeth.unshown,
        rerecorded=tuple(map(rerecorded, attempt.rerecordings)),
    )


def judge_runs(
    attempt: Attempt, evidence: Mapping[str, Evidence], look: int, policy: Policy
) -> AttemptVerdict:
    """The verdict by the bar alone, on the parent against the fix."""
    if refused := _stopped(attempt) or _misplanned(attempt, look, policy) or _misrun(attempt):
        return AttemptVerdict(reason=refused[0], message=refused[1], look=look)

    runs, locations = attempt.planned, _locations(attempt, evidence)
    forced = attempt.mode == "shim"
    met = tuple(place for place in locations if forced or bar.meets_bar(runs, place.failed, look))
    if not met:
        return _too_few(attempt, locations, look, policy)
    if _outcomes(attempt, "fix") != ["passed"] * runs or attempt.counts["parent"].runs != runs:
        return AttemptVerdict(
            reason="incomplete", message="Not every planned run was made.", look=look
        )
    if forced:
        message = "Under the registered shim the parent failed and the fix passed."
        return AttemptVerdict(reason="accepted", message=message, look=look, locations=met)
    bound = bar.remaining_rate(runs)
    return AttemptVerdict(
        reason="accepted",
        message=f"The parent failed {attempt.counts['parent'].failed} of {runs} runs and the fix "
        f"none. Under these conditions the remaining failure rate is below {bound * 100:.2g}% "
        "(95% confidence).",
        look=look,
        probability=float(bar.probability(runs, met[0].failed)),
        remaining_rate=bound,
        locations=met,
    )


def _stopped(attempt: Attempt) -> tuple[AttemptReason, str] | None:
    if attempt.ended not in _STOPPED:
        return None
    reason, message = _STOPPED[attempt.ended]
    return reason, attempt.detail or message


def _misplanned(attempt: Attempt, look: int, policy: Policy) -> tuple[AttemptReason, str] | None:
    runs, least = attempt.planned, policy.reproduce.min_runs
    if look > bar.MAX_LOOKS:
        return "too-many-looks", f"The test has had its {bar.MAX_LOOKS} looks."
    if attempt.mode == "shim":
        if runs == 1 and one_run_is_enough(attempt.shim, attempt.test, attempt.suite, look, policy):
            return None
        return "shim-not-enough", (
            "One run a side is enough only on a first look, under a shim that the policy "
            "registers for this test."
        )
    if runs < least:
        return "too-few-runs", f"The policy asks for {least} runs a side, not {runs}."
    return None


def _misrun(attempt: Attempt) -> tuple[AttemptReason, str] | None:
    for outcome in _outcomes(attempt, "fix"):
        if outcome in _ON_THE_FIX:
            return _ON_THE_FIX[outcome]
    seen = set(_outcomes(attempt, "parent"))
    return _ON_THE_PARENT.get(seen.pop()) if len(seen) == 1 else None


def _locations(attempt: Attempt, evidence: Mapping[str, Evidence]) -> list[Location]:
    failed = (run for run in attempt.runs if run.side == "parent" and run.outcome == "failed")
    return locations_of(evidence[run.evidence].failures for run in failed)


def _too_few(
    attempt: Attempt, locations: list[Location], look: int, policy: Policy
) -> AttemptVerdict:
    runs, parent = attempt.planned, attempt.counts["parent"]
    needed = bar.failures_needed(runs, look)
    if needed is None and attempt.mode != "shim":
        enough = bar.runs_needed(1, look)
        message = (
            f"At look {look}, {runs} runs a side are too few to rule out luck; it takes {enough}."
        )
        return AttemptVerdict(reason="too-few-runs", message=message, look=look, runs_needed=enough)
    if not locations:
        message = f"The parent failed in none of its {parent.runs} runs."
        if timed_out := _outcomes(attempt, "parent").count("timed-out"):
            message += f" {timed_out} timed out, which leaves no failure to compare."
        return AttemptVerdict(reason="not-reproduced", message=message, look=look, probability=1.0)

    failed = locations[0].failed
    spread = f", at most {failed} of them at one location" if failed < parent.failed else ""
    message = (
        f"The parent failed {parent.failed} of {parent.runs} runs{spread}; "
        f"look {look} takes {needed} of {runs}."
    )
    if enough := bar.runs_needed(failed / parent.runs, look + 1):
        enough = max(enough, policy.reproduce.min_runs)
        message += f" At that rate, {enough} runs a side accept a real fix nine times in ten."
    return AttemptVerdict(
        reason="too-few-failures",
        message=message,
        look=look,
        probability=float(bar.probability(runs, failed)),
        runs_needed=enough,
    )
