"""What all jobs have in common. Each kind has a module of its own, and a line in `kinds`.

Jobs are stored as JSON, and tasks and results travel as JSON: a new field needs a default.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeVar

from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.jobs.dispatch import Dispatch
from flakewarden.checks.runs.history import FailingRow, History, Identity

Purpose = Literal[
    "fix",
    "command",
    "unconfirmed",
    "base",
    "schedule",
    "shared-cause",
    "property",
    "suspect",
    "new-tests",
    "hunt",
]


@dataclass(frozen=True, kw_only=True)
class Task:
    """What a job asks of the runner."""

    kind: str
    gate: str  # the commit that the policy is read from
    tests: tuple[Identity, ...]  # none, if it is about no test in particular


@dataclass(frozen=True, kw_only=True)
class CommitTask(Task):
    """A task that runs one commit, and so compares nothing and spends no look."""

    commit: str


@dataclass(frozen=True, kw_only=True)
class Result:
    """What the runner reports for a `CommitTask`."""

    schema: Literal[1] = 1
    system: str = ""  # linux, macos or windows


@dataclass(frozen=True, kw_only=True)
class Job:
    """One piece of work for the team's runner, from the request to the result."""

    dispatch: Dispatch
    task: Task
    result: object = None
    purpose: Purpose = "command"
    pull: int | None = None
    branch: str | None = None  # where there is no pull request
    about: tuple[str, ...] = ()  # the failures that it is to settle, or the fix that it checks
    # Where its command waits for the one reply: the number, and the comment.
    asked_in: tuple[int, int] | None = None

    @property
    def is_telling(self) -> bool:
        """Whether any verdict may turn on it. A judgement reads only these, so keep them few."""
        return True

    @property
    def is_under_way(self) -> bool:
        """Whether more is to come of it, before its command can have the reply."""
        return self.dispatch.is_open

    @property
    def diagnosis(self) -> Diagnosis | None:
        return None

    @property
    def pulls(self) -> set[int]:
        """Whose checks show it: its pull request, and what its command was given on."""
        return set(filter(None, (self.pull, self.asked_in and self.asked_in[0])))

    @property
    def rank(self) -> tuple[datetime, str]:
        """Its place among jobs, oldest first."""
        return self.dispatch.requested_at, self.dispatch.id

    def is_for(self, history: History) -> bool:
        return any(is_about(test, history) for test in self.task.tests)

    def settle(self, row: FailingRow) -> FailingRow | None:
        """One of the failures that it is about, as its result leaves it. None with no result."""
        return None


OfKind = TypeVar("OfKind", bound=Job)


def is_about(test: Identity, history: History) -> bool:
    return history.answers_to(f"{test.suite}:{test.test}")
