"""How far the App has got with the uploads that an ended attempt of a workflow run left behind."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from flakewarden.checks.reasons import because
from flakewarden.checks.repository.github import WorkflowJob, WorkflowRun
from flakewarden.checks.runs.history import Run
from flakewarden.checks.suspects.expected_reports import Reporting

_PATIENCE = timedelta(minutes=10)
_RAN_NO_JOB = ("action_required", "skipped", "startup_failure")
_OF_A_COPY = ("damaged", "refused", "cut")

Cause = Literal["unavailable", "gone", "too-large", "damaged", "refused", "cut"]


@dataclass(frozen=True)
class Loss:
    """A CI job whose log did not give all that the job may have left in it."""

    job: str  # empty if GitHub did not get as far as that
    cause: Cause


@dataclass(frozen=True, kw_only=True)
class Collected:
    """An attempt whose artifacts have been taken, if a re-run had not erased them by then."""

    run: WorkflowRun
    # It was seen to be the last attempt after that, or its logs have been read.
    settled: bool = False
    # It was the last, but no report says why one of its jobs failed: GitHub's list may have lagged.
    unexplained: bool = False
    jobs_read: frozenset[int] = frozenset()
    losses: tuple[Loss, ...] = ()
    missed_since: datetime | None = None  # while GitHub has yet to give a log

    @property
    def is_at_risk(self) -> bool:
        return not self.settled and self.run.conclusion not in _RAN_NO_JOB

    def as_the_last(
        self, runs: Iterable[Run], jobs: Callable[[], Iterable[WorkflowJob]]
    ) -> "Collected":
        """This, once no re-run is known to have overtaken it. `runs` are its commit's.

        `jobs` lists its own. They are counted, since the cells of a matrix report under one key.
        """
        if self.run.conclusion == "success":
            return replace(self, settled=True)
        told = sum(run.failed_its_job for run in runs if run.is_of_attempt(self.run))
        if told and told >= sum(job.conclusion == "failure" for job in jobs()):
            return replace(self, settled=True)
        return replace(self, unexplained=True)

    def wants_log_of(self, job: WorkflowJob) -> bool:
        # A job that was skipped, or cancelled while it waited, has no steps and no log.
        return bool(job.steps) and (job.conclusion == "failure" or not self.unexplained)


def with_losses(
    reporting: Reporting, collected: Iterable[Collected], runs: Sequence[Run], now: datetime
) -> Reporting:
    """A commit's reports, with the earlier attempts whose results may have been lost."""
    reporters, awaited, doubts = {run.ci.run for run in runs}, [], []
    again = reporting.again
    for one in collected:
        # The log of a workflow that runs no test is no loss.
        reports = str(one.run.id) in reporters
        losses = [loss for loss in one.losses if reports or loss.cause in _OF_A_COPY]
        if losses and one.missed_since and now < (until := one.missed_since + _PATIENCE):
            again = min(again or until, until)
            awaited.append(because("log-awaited", run=one.run))
        elif losses:
            doubts.append(because("unread-attempt", run=one.run, losses=losses))
    told = [because("gap", run=reason.details["run"]) for reason in (*awaited, *doubts)]
    return replace(
        reporting,
        again=again,
        awaited=(*reporting.awaited, *awaited),
        doubts=(*reporting.doubts, *doubts),
        notes=tuple(note for note in reporting.notes if note not in told),
    )
