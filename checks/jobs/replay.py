"""The job that replays a property with one seed, in two clean worktrees."""

from dataclasses import dataclass
from typing import Literal

from flakewarden.checks.jobs.model import CommitTask, Job, Result
from flakewarden.checks.jobs.settling import seen_passing
from flakewarden.checks.properties.replay import Replay, ReplayVerdict, judge_replay
from flakewarden.checks.runs.history import FailingRow


@dataclass(frozen=True, kw_only=True)
class ReplayTask(CommitTask):
    kind: Literal["replay"] = "replay"
    seed: str = ""


@dataclass(frozen=True, kw_only=True)
class ReplayResult(Result):
    replay: Replay | None = None


@dataclass(frozen=True, kw_only=True)
class ReplayJob(Job):
    task: ReplayTask
    result: ReplayResult = ReplayResult()

    @property
    def finding(self) -> ReplayVerdict | None:
        return judge_replay(self.result.replay) if self.result.replay else None

    def settle(self, row: FailingRow) -> FailingRow | None:
        """A replay that passes, or disagrees with itself, indicts what CI saw."""
        if not self.result.replay:
            return None
        finding = self.finding
        indicts = finding and (finding.disagreed or finding.verdict == "passed")
        return seen_passing(row, self) if indicts else row
