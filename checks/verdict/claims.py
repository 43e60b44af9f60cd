"""How far each claimed fix has come, and whether a look at it is due."""

from collections.abc import Iterator, Sequence

from flakewarden.checks.attempts import bar
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.fixes.declared import DeclaredFix
from flakewarden.checks.gate.files import Gate
from flakewarden.checks.identity.names import names_test
from flakewarden.checks.jobs.diagnose import DiagnoseJob, diagnosed, reusable
from flakewarden.checks.jobs.reproduce import Look
from flakewarden.checks.reasons import Reason, because
from flakewarden.checks.runs.history import History, Identity
from flakewarden.checks.verdict.facts import Facts
from flakewarden.checks.verdict.model import ClaimState, Suspect

# A look that expects fewer parent failures than this is accepted about one time in thirty.
_HOPEFUL_FAILURES = 3


def claim_states(
    facts: Facts, gate: Gate, histories: Sequence[History], suspects: Sequence[Suspect]
) -> Iterator[ClaimState]:
    """The state of each claimed test's latest claim."""
    unexplained = [suspect.history for suspect in suspects if suspect.state != "explained"]
    for claim in {claim.test: claim for claim in facts.declarations.fixes}.values():
        if facts.subject.pull is None and not any(h.answers_to(claim.test) for h in unexplained):
            continue
        named = [history for history in histories if history.answers_to(claim.test)]
        identity = _identity(facts, claim.test, named)
        looks = [
            look
            for look in facts.record.looks
            if look.identity == identity and look.task.causes == claim.causes
        ]
        look = next((one for one in looks if one.proof), looks[-1] if looks else None)
        number = facts.record.next_number(identity, gate)
        obstacle = _obstacle(facts, claim, identity, number)
        yield ClaimState(
            claim=claim,
            identity=identity,
            number=number,
            look=look,
            stage=_progress(facts, claim, named, look)
            or obstacle
            or _why_wait(facts, identity, named, number),
            obstacle=obstacle,
        )


def usual_conditions(facts: Facts, identity: Identity) -> Conditions:
    """A look's conditions when no command gives any: a registered shim's, or a diagnosis's."""
    for shim in facts.gate.policy.shims:
        if any(names_test(name, *identity) for name in shim.tests):
            return Conditions(preload=shim.path)
    found = diagnosed(facts.jobs_of(DiagnoseJob), identity)
    return reusable(found.conditions) if found else Conditions()


def _identity(facts: Facts, name: str, named: Sequence[History]) -> Identity:
    """The test that a claim names. Its suite is empty when no report has ever listed it."""
    listed = (
        suite
        for suite, results in sorted(facts.present.items())
        if results.lists(name) or any(names_test(name, suite, t) for t in results.inventory)
    )
    suite = next((h.identity.suite for h in named if h.identity.suite), None) or next(listed, "")
    return Identity(suite, name.removeprefix(f"{suite}:") if suite else name)


def _progress(
    facts: Facts, claim: DeclaredFix, named: Sequence[History], look: Look | None
) -> Reason | None:
    if look and look.result:
        return because("look-accepted" if look.result.accepted else "look-refused")
    for proof in facts.proofs:
        if proof.causes == claim.causes and any(map(proof.is_for, named)):
            return because("attempt-trusted", digest=proof.attempt)
    return because(f"look-{look.dispatch.state}") if look else None


def _obstacle(facts: Facts, claim: DeclaredFix, identity: Identity, number: int) -> Reason | None:
    if claim.refusal:
        return claim.refusal
    if not identity.suite:
        return because("claim-unknown-test")
    if number > bar.MAX_LOOKS:
        return because("too-many-looks", most=bar.MAX_LOOKS)
    return None if facts.has_runner else because("no-runner")


def _why_wait(facts: Facts, identity: Identity, named: Sequence[History], number: int) -> Reason:
    if facts.fork:
        return because("fork-needs-command", head=facts.subject.head)
    policy = facts.gate.policy
    rate = max((history.failed / history.runs for history in named if history.runs), default=0)
    plain = usual_conditions(facts, identity) == Conditions()
    plain = plain and not diagnosed(facts.jobs_of(DiagnoseJob), identity)
    if plain and 0 < rate * policy.reproduce.min_runs < _HOPEFUL_FAILURES:
        return because("hopeless", runs=bar.runs_needed(rate, number) or bar.MAX_RUNS)
    return because("look-due")
