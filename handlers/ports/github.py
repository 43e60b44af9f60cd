"""What the handlers need of GitHub. Calls block; handlers run on worker threads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Protocol

from flakewarden.checks.repository.git import Git
from flakewarden.checks.repository.github import Pull, Review, Role, WorkflowJob, WorkflowRun

CHECK_NAME = "flakewarden"

Conclusion = Literal["success", "neutral", "failure"]


class GitHubError(Exception):
    """GitHub did not do as asked. The message names the call and the cause."""


class Unavailable(GitHubError):
    """An outage, a time-out or a rate limit. If it was a write, it may have happened."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Refused(GitHubError):
    """A refusal that asking again will not change: a missing permission, an invalid request."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status

    @property
    def is_suspension(self) -> bool:
        return self.status == 403 and "suspended" in str(self)


class IssuesDisabled(GitHubError):
    """The repository has switched Issues off."""


class LogGone(GitHubError):
    """A job's log has been deleted, or is past its retention."""


@dataclass(frozen=True)
class Repository:
    id: int
    installation: int
    name: str  # owner/name
    default_branch: str
    private: bool
    url: str  # its page on GitHub
    archived: bool = False


@dataclass(frozen=True)
class Annotation:
    """A note that a check puts on one line of a file."""

    path: str
    line: int
    level: Literal["notice", "warning", "failure"]
    title: str
    message: str


@dataclass(frozen=True)
class CheckRun:
    """What a check run is to say."""

    conclusion: Conclusion | None  # None: in progress
    title: str
    summary: str
    annotations: tuple[Annotation, ...] = ()
    details_url: str = ""


@dataclass(frozen=True)
class PostedCheck:
    """One of the App's check runs, as GitHub has it."""

    id: int
    completed: bool
    annotations: int  # how many it holds
    title: str = ""
    summary: str = ""
    url: str = ""


@dataclass(frozen=True)
class Artifact:
    """An archive that a workflow run left behind."""

    id: int
    name: str
    size: int


@dataclass(frozen=True)
class Issue:
    """An issue or a pull request, as GitHub's issues API gives it."""

    number: int
    title: str
    body: str
    open: bool
    is_pull: bool
    ours: bool  # this App opened it
    assignees: tuple[str, ...]
    url: str = ""


@dataclass(frozen=True)
class Comment:
    id: int
    body: str
    ours: bool
    created_at: datetime
    url: str = ""


class Remote(Git, Protocol):
    """One repository on GitHub."""

    def describe(self) -> Repository: ...

    def branch_tip(self, branch: str) -> str | None: ...

    def resolve(self, abbreviation: str) -> str | None:
        """The full id of the commit whose id starts like this."""

    def role(self, login: str) -> Role: ...

    def writers(self) -> Sequence[str]:
        """Every person with write access."""

    # Pull requests

    def pull(self, number: int) -> Pull | None: ...

    def open_pulls(self) -> Sequence[Pull]: ...

    def pulls_behind(self, commit: str) -> Sequence[Pull]:
        """The pull requests that brought this commit to its branch."""

    def landed_as(self, number: int) -> str | None:
        """The commit that a merged pull request became on its base."""

    def reviews(self, number: int) -> Sequence[Review]: ...

    def open_pull(self, *, branch: str, base: str, title: str, body: str) -> Pull:
        """Opens a pull request, or returns the one that is open for this branch."""

    def close_pull(self, number: int) -> None: ...

    def write_branch(
        self, branch: str, *, parent: str, files: Mapping[str, bytes], message: str
    ) -> str:
        """Creates or force-moves the branch to one new commit on `parent`, and returns its id.

        A file that is executable stays so.
        """

    def delete_branch(self, branch: str) -> None: ...

    # Checks

    def checks(self, head: str) -> Sequence[PostedCheck]:
        """This App's Check Runs on the commit, oldest first."""

    def annotation_texts(self, check_id: int) -> Sequence[str]: ...

    def reword_check(self, check_id: int, title: str, summary: str) -> None: ...

    def create_check(self, head: str, check: CheckRun) -> int: ...

    def update_check(self, check_id: int, check: CheckRun) -> None:
        """Rewrites a check run. GitHub appends the annotations to those that it already holds."""

    # Actions

    def workflow_runs(self, head: str) -> Sequence[WorkflowRun]:
        """The last attempt of each workflow run on the commit."""

    def workflow_run(self, run: int, attempt: int | None = None) -> WorkflowRun | None: ...

    def jobs(self, run: int, attempt: int) -> Sequence[WorkflowJob]:
        """The CI jobs of one attempt, skipped ones too. None are left of a deleted run."""

    def job_log(self, job: int, *, marks: tuple[bytes, ...], max_bytes: int) -> bytes | None:
        """The lines of a job's log that hold one of the marks; None if GitHub has no log for now.

        Raises LogGone if it never will, and BadInput past `max_bytes` of such lines.
        """

    def artifacts(self, run: int) -> Sequence[Artifact]:
        """The workflow run's artifacts that have not expired."""

    def download(self, artifact: int, *, max_bytes: int) -> bytes | None:
        """An artifact's zip archive; None when it is gone. Raises BadInput past `max_bytes`."""

    def dispatch(self, workflow: str, *, branch: str, inputs: Mapping[str, str]) -> int | None:
        """Starts the workflow with this file name. Returns the run's id where GitHub tells it."""

    # Issues and comments. Pull requests are issues too.

    def issue(self, number: int) -> Issue | None:
        """The issue with this number; None if it never existed, or was deleted or moved away."""

    def our_issues(self) -> Sequence[Issue]:
        """Every issue and pull request that this App opened, open or closed."""

    def open_issue(self, *, title: str, body: str) -> Issue: ...

    def edit_issue(
        self,
        number: int,
        *,
        title: str | None = None,
        body: str | None = None,
        open: bool | None = None,
    ) -> None: ...

    def assign(self, number: int, login: str) -> bool:
        """Assigns the issue to this person. False if they cannot be assigned."""

    def comments(self, number: int) -> Sequence[Comment]: ...

    def our_comments(self) -> Sequence[Comment]: ...

    def comment(self, number: int, body: str) -> None: ...

    def edit_comment(self, comment: int, body: str) -> None: ...

    def react(self, comment: int, reaction: Literal["eyes", "+1", "confused"]) -> None: ...


class GitHub(Protocol):
    """GitHub as the App sees it: the repositories that it is installed on."""

    def installed(self, installation: int) -> Sequence[Repository]:
        """The repositories that an installation reaches now: none if removed or suspended."""

    def find(self, name: str) -> Repository | None:
        """The repository called owner/name, if the App is installed on it."""

    def remote(self, repository: Repository) -> Remote: ...
