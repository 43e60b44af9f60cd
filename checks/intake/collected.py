"""How far the App has got with the uploads that an ended attempt of a workflow run left behind."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from flakewarden.checks.repository.github import WorkflowRun

_RAN_NO_JOB = ("action_required", "skipped", "startup_failure")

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
    jobs_read: frozenset[int] = frozenset()
    losses: tuple[Loss, ...] = ()
    missed_since: datetime | None = None  # while GitHub has yet to give a log

    @property
    def is_at_risk(self) -> bool:
        return not self.settled and self.run.conclusion not in _RAN_NO_JOB
