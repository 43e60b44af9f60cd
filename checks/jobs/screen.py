"""The job that screens the tests which a pull request adds or edits."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from flakewarden.checks.gate.policy.model import Screen
from flakewarden.checks.jobs.hunt import HuntResult
from flakewarden.checks.jobs.model import CommitTask, Job


@dataclass(frozen=True, kw_only=True)
class ScreenTask(CommitTask):
    kind: Literal["screen"] = "screen"
    tree: str
    start: str  # where the commit left its base
    target: str  # that base's name
    version: str  # of those tests
    fork: bool = False


@dataclass(frozen=True, kw_only=True)
class ScreenResult(HuntResult):
    pass


@dataclass(frozen=True, kw_only=True)
class ScreenJob(Job):
    task: ScreenTask
    result: ScreenResult = ScreenResult()

    @property
    def is_telling(self) -> bool:
        """Only its own pull request's verdict reads it."""
        return False

    def awaited_until(self, policy: Screen) -> datetime:
        """When its check stops waiting. A runner that comes after that starts no new wait."""
        wait, claimed = timedelta(minutes=policy.wait), self.dispatch.claimed_at
        until = self.dispatch.requested_at + wait
        is_in_time = claimed and claimed < until
        return (
            claimed + timedelta(seconds=policy.budget) + wait if claimed and is_in_time else until
        )
