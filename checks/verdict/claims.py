"""How far each claimed fix has come, and whether a look at it is due."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from threading import Lock

from cachetools import LRUCache, cached

from flakewarden.checks.attempts import bar
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.attempts.looks import share_looks
from flakewarden.checks.attempts.renames import all_names, without_suite
from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.fixes.declared import DeclaredFix
from flakewarden.checks.fixes.presence import is_undone
from flakewarden.checks.fixes.proofs import Proof
from flakewarden.checks.gate.approvals import Consent
from flakewarden.checks.gate.files import Gate
from flakewarden.checks.identity.ids import TestId, without_parameters
from flakewarden.checks.identity.names import names_test
from flakewarden.checks.identity.trailers import Move
from flakewarden.checks.jobs.diagnose import diagnosed, reusable
from flakewarden.checks.jobs.reproduce import Look, LookPlan
from flakewarden.checks.reasons import Reason, because
from flakewarden.checks.review.of_fix import objections
from flakewarden.checks.runs.history import FailingRow, History, Identity
from flakewarden.checks.verdict.facts import Facts
from flakewarden.checks.verdict.model import ClaimState, Suspect, Verdict
from flakewarden.checks.verdict.parents import claimed_fixes
from flakewarden.checks.verdict.rerecording import reach
from flakewarden.checks.verdict.reviewing import consent_to_fix

# A look that expects fewer parent failures than this is accepted about one time in thirty.
_HOPEFUL_FAILURES = 3
_FALLS_SHORT = ("will-be-rerecorded", "other-bytes", "other-failure")
_objections = cached(LRUCache(1024), key=lambda git, *rest: rest, lock=Lock())(objections)


def claim_states(
    facts: Facts, gate: Gate, histories: Sequence[History], suspects: Sequence[Suspect]
) -> Iterator[ClaimState]:
    """The state of each claimed test's latest claim, and of each landed fix that owes a look."""
    unexplained = [suspect for suspect in suspects if suspect.state != "explained"]
    claims = []
    for claim in {claim.test: claim for claim in claimed_fixes(facts)}.values():
        theirs = [one for one in unexplained if one.history.answers_to(claim.test)]
        if facts.subject.pull is not None or (theirs and not is_over(facts, claim)):
            claims.append(claim.test)
            named = [history for history in histories if history.answers_to(claim.test)]
            yield _state(facts, gate, claim, named, theirs)
    for state in landed_states(facts, gate, unexplained):
        has_news = state.stage.code == "look-due" or (
            state.look
            and state.look.task.plan.after_landing
            and state.look.pull == facts.subject.pull
        )
        if has_news and not any(
            share_looks(test, state.identity.test, state.identity.suite) for test in claims
        ):
            yield state


def state_if_claimed(facts: Facts, verdict: Verdict, claim: DeclaredFix) -> ClaimState:
    """The state of a fix that nothing here declares yet. The facts need its test's looks."""
    theirs = verdict.suspects_named(claim.test)
    named = [one.history for one in theirs] or facts.named(claim.test)
    return _state(facts, verdict.gate, claim, named, [s for s in theirs if s.state != "explained"])


def landed_states(facts: Facts, gate: Gate, suspects: Sequence[Suspect]) -> Iterator[ClaimState]:
    """The state of each accepted fix that is in the code, and leaves failures standing."""
    short = defaultdict(list)
    for suspect in suspects:
        fixes = (one.details["fix"] for one in suspect.reasons if one.code in _FALLS_SHORT)
        for attempt in {fix.attempt for fix in fixes if isinstance(fix, Proof)}:
            short[attempt].append(suspect)
    for look in facts.jobs_of(Look) if short else ():
        if look.result and (theirs := short.get(look.result.digest)):
            task = look.task
            claim = DeclaredFix(
                test=look.identity.test,
                mechanism=task.mechanism,
                parent=task.parent,
                fix=task.fix,
                causes=task.causes,
                refusal=None,
            )
            yield _state(facts, gate, claim, [one.history for one in theirs], theirs, landed=look)


def is_over(facts: Facts, claim: DeclaredFix) -> bool:
    """Whether a claim on a branch needs no more looks: it is proven, or has been taken out."""
    proofs = (one for one in facts.proofs if one.causes == claim.causes or one.fix == claim.fix)
    is_proven = any(claim.test in (one.test, f"{one.suite}:{one.test}") for one in proofs)
    is_gone = not claim.refusal and is_undone(facts.git, claim.causes, facts.subject.commit)
    return is_proven or is_gone


def usual_conditions(facts: Facts, identity: Identity) -> Conditions:
    """A look's conditions when no command gives any: a registered shim's, or a diagnosis's."""
    for shim in facts.gate.policy.shims:
        if any(names_test(name, *identity) for name in shim.tests):
            return Conditions(preload=shim.path)
    found = _diagnosis(facts, identity)
    return reusable(found.conditions) if found else Conditions()


def _diagnosis(facts: Facts, identity: Identity) -> Diagnosis | None:
    """The test's latest diagnosis, under the newest name that has one."""
    names = reversed(all_names(identity.test, _every_move(facts, identity.suite)))
    jobs = facts.diagnoses
    return next(filter(None, (diagnosed(jobs, identity._replace(test=n)) for n in names)), None)


def _state(
    facts: Facts,
    gate: Gate,
    claim: DeclaredFix,
    named: Sequence[History],
    standing: Sequence[Suspect],
    landed: Look | None = None,
) -> ClaimState:
    identity = landed.identity if landed else _identity(facts, claim.test, named)
    moves = landed.task.plan.moves if landed else _own_moves(facts, identity.suite)
    names = all_names(identity.test, moves)
    looks = [
        look
        for look in facts.jobs_of(Look)
        if look.identity.suite == identity.suite and look.identity.test in names
        if look.task.causes == claim.causes
    ]
    proofs = (one for one in facts.proofs if one.causes == claim.causes)
    proof = next((one for one in proofs if any(map(one.is_for, named))), None)
    found = []
    if not (proof or claim.refusal):
        found = _objections(facts.git, claim.parent, claim.fix, identity.test, moves)
    consent = consent_to_fix(facts, {TestId.parse(n).container for n in names}) if found else None
    accepted = next((look for look in looks if look.proof), None)
    accepted_by = accepted.task.plan.accepted_by if accepted else (consent or Consent()).by
    plan, is_due = _plan(facts, proof or claim, named, standing, landed=bool(landed))
    plan = replace(plan, moves=moves, accepted_by=accepted_by, after_landing=bool(landed))

    look = next((one for one in looks if one.dispatch.is_open), looks[-1] if looks else None)
    if accepted and not standing:
        look = accepted
    number = facts.record.next_number(identity, gate, moves=_every_move(facts, identity.suite))
    obstacle = _obstacle(facts, claim, identity, number)
    if found and not (obstacle or accepted_by):
        obstacle = because("review-blocks", findings=found, pull=facts.subject.pull)
    left = [row for one in standing if one.state == "owned" for row in one.beyond_fix]
    stage = _progress(look, proof, left)
    if look and not look.dispatch.is_open:
        # More has failed on other bytes since the acceptance, or the refusal may no longer hold.
        is_new = is_due if accepted else look.task.plan.terms(identity) != plan.terms(identity)
        if is_new and not obstacle:
            stage = _for_fork(facts, plan) or because("look-due")
        elif obstacle and obstacle.code == "review-blocks":
            stage = obstacle
    return ClaimState(
        claim=claim,
        identity=identity,
        number=number,
        look=look,
        stage=stage or obstacle or _why_wait(facts, identity, named, number, plan),
        obstacle=obstacle,
        plan=plan,
        consent=consent,
    )


def _plan(
    facts: Facts,
    fix: DeclaredFix | Proof,
    named: Sequence[History],
    standing: Sequence[Suspect],
    *,
    landed: bool,
) -> tuple[LookPlan, bool]:
    """What the next look would re-record, and whether any of it is new."""
    found = [reach(facts, one.history, [i.row for i in one.standing], fix) for one in standing]
    due = [older for one in found for older in one.due]
    wanted = {older.blobs: older for older in [*due, *(o for one in found for o in one.again)]}
    older, most = tuple(wanted.values()), facts.gate.policy.reproduce.max_pairs
    every_case = without_parameters(fix.test) == fix.test
    earlier = (one.test for history in named for one in reversed(history.earlier))
    names = dict.fromkeys(without_parameters(name) if every_case else name for name in earlier)
    plan = LookPlan(earlier_names=tuple(names), older=older[:most], left=older[most:])
    # Once the fix has landed, the branch's own check sees to what concerns everyone.
    wide = {i.row.id for one in standing for i in one.standing if i.wide}
    waiting = {row.id for one in found for row in one.waiting}
    is_ours = not (landed and facts.subject.pull) or not waiting <= wide
    return plan, bool(due and most and is_ours)


def _own_moves(facts: Facts, suite: str) -> tuple[Move, ...]:
    """The moves that come with the claims. The door holds them against what each side runs."""
    pull = facts.subject.pull
    recorded = (moved.move for moved in facts.moves if pull in (None, moved.pull))
    moves = (without_suite(move, suite) for move in (*facts.declarations.moves, *recorded))
    return tuple(dict.fromkeys(moves))


def _every_move(facts: Facts, suite: str) -> list[Move]:
    return list(dict.fromkeys([*(moved.move for moved in facts.moves), *_own_moves(facts, suite)]))


def _identity(facts: Facts, name: str, named: Sequence[History]) -> Identity:
    """The test that a claim names. Its suite is empty when no report has ever listed it."""
    listed = (
        suite
        for suite, results in sorted(facts.present.items())
        if results.lists(name) or any(names_test(name, suite, t) for t in results.inventory)
    )
    suite = next((h.identity.suite for h in named if h.identity.suite), None) or next(listed, "")
    return Identity(suite, name.removeprefix(f"{suite}:") if suite else name)


def _progress(look: Look | None, proof: Proof | None, left: list[FailingRow]) -> Reason | None:
    if look and look.result:
        return because("look-accepted" if look.result.accepted else "look-refused", left=left)
    if proof and not look:
        return because("attempt-trusted", digest=proof.attempt, left=left)
    return because(f"look-{look.dispatch.state}") if look else None


def _obstacle(facts: Facts, claim: DeclaredFix, identity: Identity, number: int) -> Reason | None:
    if claim.refusal:
        return claim.refusal
    if not identity.suite:
        return because("claim-unknown-test")
    if number > bar.MAX_LOOKS:
        return because("too-many-looks", most=bar.MAX_LOOKS)
    return None if facts.has_runner else because("no-runner")


def _for_fork(facts: Facts, plan: LookPlan) -> Reason | None:
    needs_command = facts.fork and not plan.after_landing
    return because("fork-needs-command", head=facts.subject.head) if needs_command else None


def _why_wait(
    facts: Facts, identity: Identity, named: Sequence[History], number: int, plan: LookPlan
) -> Reason:
    if wait := _for_fork(facts, plan):
        return wait
    policy = facts.gate.policy
    rate = max((history.failed / history.runs for history in named if history.runs), default=0)
    plain = usual_conditions(facts, identity) == Conditions()
    plain = plain and not _diagnosis(facts, identity)
    if plain and 0 < rate * policy.reproduce.min_runs < _HOPEFUL_FAILURES:
        return because("hopeless", runs=bar.runs_needed(rate, number) or bar.MAX_RUNS)
    return because("look-due")
