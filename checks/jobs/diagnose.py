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
        found = self.result.diagnosis
        return self.dispatch.is_open or bool(found and found.mechanism)


def diagnosed(jobs: Sequence[DiagnoseJob], identity: Identity) -> Diagnosis | None:
    """The test's latest diagnosis that found a mechanism."""
    found = (
        job.result.diagnosis
        for job in reversed(jobs)
        for suite, test in job.task.tests
        if suite == identity.suite and names_test(identity.test, suite, test)
    )
    return next((diagnosis for diagnosis in found if diagnosis and diagnosis.mechanism), None)


def reusable(conditions: Conditions) -> Conditions:
    """The part of a diagnosis's conditions that a look may take over.

    A diagnosis ran the repository's code, so nothing that it says may become a command.
    """
    preload = conditions.preload if is_builtin(conditions.preload) else None
    return replace(conditions, setup=None, alongside=None, command=None, preload=preload)
