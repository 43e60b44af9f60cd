"""What GitHub says of pull requests, people and workflows, as the rules need it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

# "maintain" stands for the maintain and admin roles.
Role = Literal["none", "read", "write", "maintain"]


@dataclass(frozen=True, kw_only=True)
class Pull:
    number: int
    state: Literal["open", "closed", "merged"]
    head: str
    branch: str
    target: str  # the base branch
    fork: bool  # True as well when the head repository has been deleted
    author: str
    author_is_bot: bool = False
    ours: bool = False  # this App opened it
    body: str = ""
    auto_merge: bool = False
    # Orders two answers. Any comment moves it, so it makes no difference between them.
    updated_at: datetime | None = field(default=None, compare=False)

    def is_older_than(self, moment: datetime | None) -> bool:
        return bool(self.updated_at and moment and self.updated_at < moment)


@dataclass(frozen=True, kw_only=True)
class Review:
    id: int
    login: str
    bot: bool
    state: str  # APPROVED, CHANGES_REQUESTED, COMMENTED, DISMISSED or PENDING
    commit: str | None  # the head that was reviewed
    at: datetime | None


@dataclass(frozen=True, kw_only=True)
class WorkflowRun:
    """One attempt of a GitHub Actions run."""

    id: int
    attempt: int
    workflow: str  # the path of its file
    event: str
    head: str
    branch: str | None
    fork: bool
    conclusion: str | None  # None until it has completed
    url: str
    title: str = ""
    waiting: bool = False  # one of its jobs waits for an environment's reviewers or rules

    @property
    def held(self) -> bool:
        """Whether it awaits approval. GitHub calls a run that may not start yet completed."""
        return self.waiting or self.conclusion == "action_required"

    @property
    def ended(self) -> bool:
        return self.conclusion is not None and not self.held


@dataclass(frozen=True)
class WorkflowStep:
    name: str
    conclusion: str | None


@dataclass(frozen=True, kw_only=True)
class WorkflowJob:
    """One CI job of a workflow run's attempt."""

    id: int
    name: str  # as GitHub shows it, which need not be its key in the workflow's file
    conclusion: str | None  # None until it has completed
    steps: tuple[WorkflowStep, ...] = ()
    url: str = ""
