"""The events that wait in the queue. Each is a prompt to read the present state, not a copy.

What one says of that state serves only to notice an answer that lags behind it.
Queued events outlive a release: a new field needs a default, and no `kind` may be renamed.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

MOST_STARTS = 4  # of work during which the process dies each time


@dataclass(frozen=True, kw_only=True)
class InstallationChanged:
    """The App was installed, removed or suspended, or its list of repositories changed."""

    kind: Literal["installation"] = "installation"
    installation: int
    active: bool | None = None  # whether it now reaches anything, if that is the news
    added: tuple[int, ...] = ()  # repositories, as is the next
    removed: tuple[int, ...] = ()


@dataclass(frozen=True, kw_only=True)
class InRepository:
    """The base of every event that is about one repository."""

    repository: int
    installation: int


@dataclass(frozen=True, kw_only=True)
class RepositoryChanged(InRepository):
    """A repository was renamed, moved, made private or public, or otherwise changed."""

    kind: Literal["repository"] = "repository"
    shown: str = ""  # a digest of the repository as the webhook had it


@dataclass(frozen=True, kw_only=True)
class Pushed(InRepository):
    kind: Literal["push"] = "push"
    branch: str
    commit: str | None
    before: str | None = None
    forced: bool = False


@dataclass(frozen=True, kw_only=True)
class PullChanged(InRepository):
    """A pull request was opened, changed, reviewed or closed."""

    kind: Literal["pull"] = "pull"
    number: int
    # Of a push. GitHub's API does not say when a head came.
    head: str | None = None
    at: datetime | None = None
    # The pull request as the webhook had it: its last change, and a digest.
    updated_at: datetime | None = None
    shown: str = ""
    review: int | None = None
    dismissed: bool = False  # that review


@dataclass(frozen=True, kw_only=True)
class GroupChanged(InRepository):
    """An entry came into a merge queue, or left it."""

    kind: Literal["group"] = "group"
    head: str
    base: str
    branch: str
    target: str
    queued: bool | None = None


@dataclass(frozen=True, kw_only=True)
class Rerequested(InRepository):
    """Someone pressed "Re-run" on our check."""

    kind: Literal["rerequest"] = "rerequest"
    head: str


@dataclass(frozen=True, kw_only=True)
class WorkflowChanged(InRepository):
    """A GitHub Actions run was requested, started or completed."""

    kind: Literal["workflow"] = "workflow"
    run: int
    attempt: int
    head: str
    dispatched: bool
    completed: bool


@dataclass(frozen=True, kw_only=True)
class Commented(InRepository):
    """A comment was written or edited.

    Unlike the other events it holds a copy: others can edit a comment, so its first words are kept.
    """

    kind: Literal["comment"] = "comment"
    number: int
    on_pull: bool
    comment: int
    login: str
    bot: bool
    body: str
    at: datetime
    edited_from: str | None = None


@dataclass(frozen=True, kw_only=True)
class IssueChanged(InRepository):
    """An issue was closed, reopened, deleted or transferred."""

    kind: Literal["issue"] = "issue"
    number: int
    closed: bool = False


@dataclass(frozen=True, kw_only=True)
class RunRecorded(InRepository):
    """An upload was stored as a run, which has yet to be followed up."""

    kind: Literal["run"] = "run"
    run: int


@dataclass(frozen=True, kw_only=True)
class JobChanged(InRepository):
    """A runner took a job, or reported on it."""

    kind: Literal["job"] = "job"
    job: str


@dataclass(frozen=True, kw_only=True)
class ChecksDue(InRepository):
    """Checks wait to be judged, or drafts of issues to be written."""

    kind: Literal["checks"] = "checks"


@dataclass(frozen=True, kw_only=True)
class TimePassed(InRepository):
    """The timer's event, which prompts the repository's upkeep."""

    kind: Literal["time"] = "time"


Event = Annotated[
    InstallationChanged
    | RepositoryChanged
    | Pushed
    | PullChanged
    | GroupChanged
    | Rerequested
    | WorkflowChanged
    | Commented
    | IssueChanged
    | RunRecorded
    | JobChanged
    | ChecksDue
    | TimePassed,
    Field(discriminator="kind"),
]
