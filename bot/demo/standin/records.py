"""What the stand-in remembers. The driver hands these out, and they stay up to date."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

Json = dict[str, Any]
Method = Literal["merge", "squash", "rebase"]


class Refusal(Exception):
    """What GitHub answers when it will not do something, whether to the App or to a person."""

    def __init__(
        self, status: int, message: str, headers: dict[str, str] | None = None, **details: Any
    ) -> None:
        super().__init__(message)
        self.status = status
        self.headers = headers or {}
        self.body = {"message": message, "documentation_url": "", **details}


def invalid(resource: str, name: str, message: str, code: str = "invalid") -> Refusal:
    error = {"resource": resource, "field": name, "code": code, "message": message}
    refusal = Refusal(422, "Validation Failed", errors=[error])
    refusal.add_note(message)
    return refusal


@dataclass
class Installation:
    id: int
    owner: str
    at: datetime
    suspended: bool = False
    accepted: dict[str, str] | None = None  # its permissions, while it lags behind the App's


@dataclass(eq=False)
class Comment:
    id: int
    number: int
    author: str
    body: str
    at: datetime
    updated_at: datetime
    reactions: list[str] = field(default_factory=list)


@dataclass
class Review:
    id: int
    author: str
    state: str
    commit: str
    body: str
    at: datetime


@dataclass
class IssueEvent:
    id: int
    name: str
    actor: str
    at: datetime
    commit: str | None


@dataclass(kw_only=True, eq=False)
class Issue:
    id: int
    number: int
    author: str
    title: str
    body: str
    at: datetime
    closed_at: datetime | None = None
    assignees: list[str] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list)
    events: list[IssueEvent] = field(default_factory=list)

    @property
    def open(self) -> bool:
        return self.closed_at is None

    @property
    def state(self) -> str:
        return "open" if self.open else "closed"


@dataclass(kw_only=True, eq=False)
class Pull(Issue):
    branch: str  # `owner:name` in a fork
    base: str
    head: str
    base_sha: str  # as on GitHub, the base's tip when the head last moved
    auto_merge: bool = False
    reviews: list[Review] = field(default_factory=list)
    test_merge: str | None = None
    landed: list[str] = field(default_factory=list)  # the commits that merging gave the base
    merged_by: str | None = None

    @property
    def fork(self) -> str | None:
        """The fork's owner."""
        return self.branch.rpartition(":")[0] or None

    @property
    def ref(self) -> str:
        return self.branch.rpartition(":")[2]

    @property
    def merged(self) -> bool:
        return self.merged_by is not None


@dataclass(eq=False)
class Group:
    """One entry of a merge queue."""

    pull: Pull
    method: Method
    branch: str
    base_sha: str
    head: str


@dataclass(eq=False)
class Check:
    id: int
    name: str
    head: str
    at: datetime
    status: str = "queued"
    conclusion: str | None = None
    title: str | None = None
    summary: str | None = None
    text: str | None = None
    details_url: str = ""
    external_id: str = ""
    annotations: list[Json] = field(default_factory=list)
    writes: int = 0


@dataclass
class Artifact:
    id: int
    name: str
    archive: bytes
    at: datetime
    expired: bool = False


@dataclass
class Step:
    name: str
    conclusion: str
    output: str = ""


@dataclass
class CiJob:
    """One job of a workflow run's attempt. GitHub lists its display name, and never its key."""

    id: int
    name: str
    at: datetime
    conclusion: str | None = None
    steps: list[Step] = field(default_factory=list)
    log_status: int = 200  # 404 while GitHub does not have it ready, and 410 once it is deleted

    @property
    def log(self) -> str:
        """What its steps printed, with the time before each line."""
        stamp = f"{self.at:%Y-%m-%dT%H:%M:%S.%f}0Z"
        lines = (line for step in self.steps for line in step.output.splitlines())
        return "\ufeff" + "".join(f"{stamp} {line}\n" for line in lines)
