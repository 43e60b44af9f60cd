"""The job that diagnoses a test and chooses a patch for it. A look has yet to prove that patch."""

from dataclasses import dataclass, replace
from typing import Literal

from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.jobs.diagnose import as_asked, has_finding
from flakewarden.checks.jobs.model import CommitTask, Job, Result
from flakewarden.checks.repairs.repair import Repair


@dataclass(frozen=True, kw_only=True)
class FixTask(CommitTask):
    kind: Literal["fix"] = "fix"
    name: str = ""  # of the test, as a trailer has to spell it
    locations: tuple[str, ...] = ()  # of the failures that it is to end
    fork: bool = False  # the commit is a fork's
    requester: str | None = None


@dataclass(frozen=True, kw_only=True)
class FixResult(Result):
    repair: Repair | None = None


@dataclass(frozen=True, kw_only=True)
class FixJob(Job):
    """A repair's job. Its `pull` or `branch` is where the patch belongs, wherever it was asked."""

    task: FixTask
    result: FixResult = FixResult()
    done: bool = False  # its patch has become a pull request, or never will

    @property
    def is_under_way(self) -> bool:
        return self.dispatch.is_open or (self.dispatch.state == "reported" and not self.done)

    @property
    def is_telling(self) -> bool:
        return self.is_under_way or has_finding(self.diagnosis)

    @property
    def diagnosis(self) -> Diagnosis | None:
        return as_asked(self.result.repair.diagnosis, self.task) if self.result.repair else None

    def finished(self) -> "FixJob":
        """This job without its patch, which every judgement would have to read."""
        repair = self.result.repair
        brief = repair and repair.model_copy(update={"patch": None, "refusals": (), "output": ""})
        return replace(self, result=replace(self.result, repair=brief), done=True)
