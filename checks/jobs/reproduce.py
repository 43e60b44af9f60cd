"""The job that takes a look: a reproduction of a claimed fix, parent against fix."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from flakewarden.checks.attempts import (
    Attempt,
    Blobs,
    Count,
    Location,
    Older,
    bar,
    judge_attempt,
    read_bundle,
    spends_look,
)
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.attempts.renames import all_names
from flakewarden.checks.attempts.verdict import Rerecorded
from flakewarden.checks.fixes.proofs import Proof
from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.identity.trailers import Move
from flakewarden.checks.jobs.model import Job, Task
from flakewarden.checks.runs.history import Identity
from flakewarden.checks.signatures import MASKING


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """The App's own verdict on the attempt that was reported."""

    digest: str
    reason: str
    message: str
    parent: Count
    fix: Count
    probability: str | None = None  # as it is shown
    allowed: str | None = None  # the bar, as it is shown beside that
    runs_needed: int | None = None
    test_file: Blobs | None = None
    locations: tuple[Location, ...] = ()
    rerecorded: tuple[Rerecorded, ...] = ()
    masking: int  # the version that signed those locations

    @property
    def accepted(self) -> bool:
        return self.reason == "accepted"


@dataclass(frozen=True, kw_only=True)
class LookPlan:
    """What a look takes in besides the claim and the conditions."""

    moves: tuple[Move, ...] = ()  # by which the fix may rename the test, or one that runs first
    earlier_names: tuple[str, ...] = ()  # what older commits may call the test, newest first
    older: tuple[Older, ...] = ()  # to re-record
    left: tuple[Older, ...] = ()  # over the policy's cap
    accepted_by: str | None = None  # the second person who has accepted the review's findings
    after_landing: bool = False  # nobody claims the fix any more: the look is for `older`

    def terms(self, identity: Identity) -> tuple[list[str], bool]:
        """All in the plan that could change the verdict on one and the same fix."""
        return all_names(identity.test, self.moves), self.accepted_by is not None


@dataclass(frozen=True, kw_only=True)
class ReproduceTask(Task):
    """A fix to reproduce, for one test, which is named as it was claimed."""

    kind: Literal["reproduce"] = "reproduce"
    parent: str
    fix: str
    causes: tuple[Blobs, ...]
    mechanism: str
    conditions: Conditions
    declared_for: tuple[str, ...] = ()  # the other tests of the same fix
    plan: LookPlan = field(default_factory=LookPlan)


@dataclass(frozen=True, kw_only=True)
class Look(Job):
    """One try at reproducing a claim on the runner."""

    task: ReproduceTask
    result: Outcome | None = None
    number: int | None = None  # k: set when a runner takes it
    given_back: bool = False

    @property
    def identity(self) -> Identity:
        return self.task.tests[0]

    @property
    def is_telling(self) -> bool:
        # A look that proved nothing is read only when its test is claimed again.
        return self.dispatch.is_open or self.proof is not None or self.task.plan.after_landing

    @property
    def counted_at(self) -> datetime | None:
        return None if self.given_back else self.dispatch.claimed_at

    @property
    def proof(self) -> Proof | None:
        if not (self.result and self.result.accepted):
            return None
        return Proof(
            attempt=self.result.digest,
            test=self.identity.test,
            suite=self.identity.suite,
            pull=self.pull,
            by_runner=True,
            fix=self.task.fix,
            causes=self.task.causes,
            test_file=self.result.test_file,
            locations=self.result.locations,
            rerecorded=self.result.rerecorded,
            declared_for=self.task.declared_for,
        )

    def reported(self, digest: str, files: Mapping[str, bytes], policy: Policy) -> "Look":
        """This look after the runner's report, of which only the runs themselves are believed."""
        bundle = read_bundle(files)
        kept = next((one for one in bundle.attempts if one.digest == digest), None)
        if kept is None:
            causes = (refusal.cause for refusal in bundle.refusals if refusal.is_attempt)
            return self._rejected(next(causes, "no attempt in it has the digest that it reported"))
        attempt = kept.attempt
        if what := self._mismatch(attempt):
            return self._rejected(f"the attempt is for another {what} than this job asked for")
        if kept.problems:
            return self._rejected(kept.problems[0])
        if attempt.schema == 1 and self.result is None:
            cause = "the runner's Flakewarden is older than the App's, so upgrade it"
            return replace(self._rejected(cause), given_back=True)
        verdict = judge_attempt(kept, self.number or attempt.look, policy)
        chance = verdict.probability
        shown, allowed = (None, None) if chance is None else bar.as_shown(chance, verdict.look)
        outcome = Outcome(
            digest=digest,
            reason=verdict.reason,
            message=verdict.message,
            parent=attempt.counts["parent"],
            fix=attempt.counts["fix"],
            probability=shown,
            allowed=allowed,
            runs_needed=verdict.runs_needed,
            test_file=attempt.test_file,
            locations=verdict.locations,
            rerecorded=verdict.rerecorded,
            masking=MASKING,
        )
        dispatch = replace(self.dispatch, state="reported")
        return replace(self, dispatch=dispatch, result=outcome, given_back=not spends_look(attempt))

    def _rejected(self, cause: str) -> "Look":
        return replace(self, dispatch=replace(self.dispatch, state="rejected", detail=cause))

    def _mismatch(self, attempt: Attempt) -> str | None:
        """The first thing in which the attempt is not the one that was asked for."""
        runs, plan = self.task.conditions.runs, self.task.plan
        same = {
            "job": attempt.job == self.dispatch.id,
            "test": (attempt.suite, attempt.test) == self.identity,
            "commit": (attempt.parent, attempt.fix) == (self.task.parent, self.task.fix),
            "cause": set(attempt.causes) == set(self.task.causes),
            "set of conditions": _shape(attempt.conditions) == _shape(self.task.conditions),
            "number of runs": attempt.planned >= (runs or 1) or not attempt.runs,
            "second person": attempt.accepted_by in (None, plan.accepted_by),
            "move": set(attempt.moves) <= set(plan.moves),
            "older commit": all(one.older in plan.older for one in attempt.rerecordings),
        }
        return next((what for what, holds in same.items() if not holds), None)


def _shape(conditions: Conditions) -> Conditions:
    """The conditions without the text that the door may have redacted."""
    env, alongside = dict.fromkeys(conditions.env, ""), conditions.alongside and ""
    return replace(conditions, env=env, alongside=alongside, setup=None, command=None)
