"""The job that hunts the default branch for flakes."""

from dataclasses import dataclass
from typing import Literal

from flakewarden.checks.hunting.model import Hunt
from flakewarden.checks.jobs.model import CommitTask, Job, Result


@dataclass(frozen=True, kw_only=True)
class HuntTask(CommitTask):
    kind: Literal["hunt"] = "hunt"


@dataclass(frozen=True, kw_only=True)
class HuntResult(Result):
    hunt: Hunt | None = None


@dataclass(frozen=True, kw_only=True)
class HuntJob(Job):
    task: HuntTask
    result: HuntResult = HuntResult()
    issue: int | None = None  # that lists what it found
    shown: bool = False  # that issue has been brought up to date, if there is to be one

    @property
    def is_telling(self) -> bool:
        return False

    @property
    def is_under_way(self) -> bool:
        return self.dispatch.is_open or bool(self.result.hunt and not self.shown)
