"""The looks that were taken at a test, and the evidence of each."""

from collections.abc import Sequence
from dataclasses import asdict

from flakewarden.checks.attempts import VerifiedAttempt, read_bundle
from flakewarden.checks.attempts.looks import share_looks
from flakewarden.checks.fixes.proofs import Proof, presence
from flakewarden.checks.jobs.reproduce import Look
from flakewarden.checks.runs.history import History
from flakewarden.checks.verdict import Suspect
from flakewarden.handlers.facts.proofs import committed
from flakewarden.handlers.queries.status import Absent, has_verdict
from flakewarden.handlers.queries.view import Data, Judgement
from flakewarden.handlers.warden import Warden


def attempts_at(view: Judgement, history: History, suspect: Suspect | None) -> list[Data]:
    """The attempts at a test, newest first: the App's own, and those that were committed."""
    facts, identities = view.facts, (history.identity, *history.earlier)

    def is_about(suite: str, test: str) -> bool:
        return any(
            suite in ("", one.suite) and share_looks(test, one.test, one.suite)
            for one in identities
        )

    looks = view.warden.jobs.looks_at(one.test for one in identities)
    suspects = [suspect] if suspect else []
    ours = [
        _look(look) | {"effect": _effect(view, look, suspects)}
        for look in looks
        if is_about(*look.identity)
    ]
    reported = {look["digest"] for look in ours}
    bundle = committed(view.warden, facts.gate, facts.subject.base, facts.subject.head)
    local = [
        _committed(kept)
        for kept in bundle.attempts
        if kept.digest not in reported and is_about(kept.attempt.suite, kept.attempt.test)
    ]
    return sorted([*ours, *local], key=lambda one: one["at"])[::-1]


def attempt_of(warden: Warden, digest: str, number: int = 0) -> Data:
    """One of the runner's attempts, with the evidence of one of its runs.

    That is the run with this number, or else the first that did not pass.
    """
    bundle = read_bundle(warden.ledger.attempt_files(digest))
    kept = next((one for one in bundle.attempts if one.digest == digest), None)
    look = kept and warden.jobs.get(kept.attempt.job or "")
    if not kept or not isinstance(look, Look):
        raise Absent(f"{warden.repository.name} has no runner's attempt with that digest")
    attempt = kept.attempt
    if number > len(attempt.runs):
        raise Absent(f"that attempt has no run {number}")
    odd = (at for at, run in enumerate(attempt.runs, 1) if run.outcome != "passed")
    number = number or next(odd, min(1, len(attempt.runs)))
    evidence = kept.evidence.get(attempt.runs[number - 1].evidence if number else attempt.log or "")
    return _look(look) | {
        "effect": _effect_where_claimed(warden, look),
        "repository": warden.repository.name,
        "test": look.identity.test,
        "causes": [cause.path for cause in attempt.causes],
        "commands": attempt.commands,
        "runs": [asdict(run) for run in attempt.runs],
        "evidence": evidence and {"run": number or None, **asdict(evidence)},
    }


def _effect_where_claimed(warden: Warden, look: Look) -> str | None:
    """In its pull request while that is open, and then on the branch that it was for."""
    if not look.proof:
        return None
    state = warden.pulls.get(look.pull)
    pull = state.pull.number if state and state.pull.state == "open" else 0
    branch = state.pull.target if state else look.branch
    branch = branch if branch and has_verdict(warden, branch) else None
    view = Judgement(warden, pull, branch)
    return _effect(view, look, [one for one in view.verdict.suspects if look.is_for(one.history)])


def _effect(view: Judgement, look: Look, suspects: Sequence[Suspect]) -> str | None:
    """What an accepted fix does for the test, in what is being judged."""
    proofs = (one for one in view.facts.proofs if look.proof and one.attempt == look.proof.attempt)
    if (proof := next(proofs, look.proof)) is None:
        return None
    if (where := presence(view.facts.git, proof, view.facts.subject)) not in ("landed", "proposed"):
        return where
    codes = {
        reason.code
        for suspect in suspects
        for reason in suspect.reasons
        if isinstance(its := reason.details.get("proof"), Proof) and its.causes == proof.causes
    }
    if "recurred" in codes:
        return "recurred"
    if "fixed" not in codes:
        return "nothing"
    return "explains" if all(one.state == "explained" for one in suspects) else "partly"


def _look(look: Look) -> Data:
    outcome, dispatch = look.result, look.dispatch
    verdict = outcome and ("accepted" if outcome.accepted else "refused")
    return {
        "state": verdict or dispatch.state,
        "look": None if look.given_back else look.number,
        "at": dispatch.requested_at.isoformat(),
        "digest": outcome and outcome.digest,
        "pull": look.pull,
        "parent": look.task.parent,
        "fix": look.task.fix,
        "mechanism": look.task.mechanism,
        "conditions": look.task.conditions.flags(),
        "counts": outcome and {"parent": asdict(outcome.parent), "fix": asdict(outcome.fix)},
        "probability": outcome and outcome.probability,
        "message": outcome.message if outcome else dispatch.detail,
        "url": dispatch.url,
    }


def _committed(kept: VerifiedAttempt) -> Data:
    attempt = kept.attempt
    return {
        "state": "committed",
        "effect": None,
        "look": attempt.look,
        "at": attempt.made_at.isoformat(),
        "digest": kept.digest,
        "pull": None,
        "parent": attempt.parent,
        "fix": attempt.fix,
        "mechanism": attempt.mechanism,
        "conditions": attempt.conditions.flags(),
        "counts": {side: asdict(count) for side, count in attempt.counts.items()},
        "probability": None,
        "message": attempt.detail,
        "url": "",
    }
