"""The job that runs a suite shuffled and each test alone, after a fix of a shared cause."""

from dataclasses import dataclass
from typing import Literal

from flakewarden.checks.diagnosis import SuiteCheck
from flakewarden.checks.jobs.model import CommitTask, Job, Result


@dataclass(frozen=True, kw_only=True)
class SuiteTask(CommitTask):
    kind: Literal["suite"] = "suite"


@dataclass(frozen=True, kw_only=True)
class SuiteResult(Result):
    suite: SuiteCheck | None = None


@dataclass(frozen=True, kw_only=True)
class SuiteJob(Job):
    task: SuiteTask
    result: SuiteResult = SuiteResult()
