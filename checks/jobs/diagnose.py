"""The job that searches for the conditions under which a test fails."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.attempts.shims import is_builtin
from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.identity.names import names_test
from flakewarden.checks.jobs.model import CommitTask, Job, Result
from flakewarden.checks.runs.history import Identity


@dataclass(frozen=True, kw_only=True)
class DiagnoseTask(CommitTask):
    kind: Literal["diagnose"] = "diagnose"
    runs: int | None = None
    locations: tuple[str, ...] = ()  # of the failures that it is to find


@dataclass(frozen=True, kw_only=True)
class DiagnoseResult(Result):
    diagnosis: Diagnosis | None = None


@dataclass(frozen=True, kw_only=True)
class DiagnoseJob(Job):
    task: DiagnoseTask
    result: DiagnoseResult = DiagnoseResult()

    @property
    def is_telling(self) -> bool:
        return self.dispatch.is_open or has_finding(self.diagnosis)

    @property
    def diagnosis(self) -> Diagnosis | None:
        return as_asked(self.result.diagnosis, self.task) if self.result.diagnosis else None


def as_asked(diagnosis: Diagnosis, task: CommitTask) -> Diagnosis:
    """The diagnosis, of the commit that the App named. Links are made of that."""
    return diagnosis.model_copy(update={"commit": task.commit})


def has_finding(diagnosis: Diagnosis | None) -> bool:
    return bool(diagnosis and (diagnosis.mechanism or diagnosis.unconfirmed))


def latest_finding(jobs: Sequence[Job], identity: Identity) -> Diagnosis | None:
    """The test's latest diagnosis with a mechanism, or else with an unconfirmed lead."""
    theirs = (
        job.diagnosis
        for job in reversed(jobs)
        for suite, test in job.task.tests
        if suite == identity.suite and names_test(identity.test, suite, test)
    )
    found = [one for one in theirs if one and has_finding(one)]
    return min(found, key=lambda one: not one.mechanism, default=None)


def diagnosed(jobs: Sequence[Job], identity: Identity) -> Diagnosis | None:
    """The test's latest diagnosis that found a mechanism."""
    found = latest_finding(jobs, identity)
    return found if found and found.mechanism else None


def reusable(conditions: Conditions) -> Conditions:
    """The part of a diagnosis's conditions that a look may take over.

    A diagnosis ran the repository's code, so nothing that it says may become a command.
    """
    preload = conditions.preload if is_builtin(conditions.preload) else None
    return replace(conditions, setup=None, alongside=None, command=None, preload=preload)
