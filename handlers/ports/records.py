"""What the handlers remember between events. Stored as JSON: a new field needs a default."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, Literal, NamedTuple

from flakewarden.checks.bodies.size import NOTHING, Size
from flakewarden.checks.identity.trailers import Move
from flakewarden.checks.intake.collected import Collected
from flakewarden.checks.intake.origins import Place, Witness
from flakewarden.checks.notices.model import Entry, Notice
from flakewarden.checks.repository.github import Pull, WorkflowRun
from flakewarden.checks.runs.history import Identity
from flakewarden.checks.suspects.attendance import Attendance
from flakewarden.checks.suspects.expected_reports import WorkflowStats
from flakewarden.checks.suspects.moves import RecordedMove
from flakewarden.handlers.ports.events import Commented


@dataclass(frozen=True, kw_only=True)
class Tip:
    """A branch that is judged, or that a pull request is aimed at."""

    branch: str
    commit: str
    before: str | None = None
    moved_at: datetime | None = None  # when we saw it arrive at this commit
    claims: tuple[str, ...] = ()  # the latest commits with trailers that came by no pull request
    merged: tuple[int, ...] = ()  # the latest pull requests that brought a claim
    standing: str = ""  # a digest of what its last verdict means for pull requests
    evidence: str = ""  # and one of what else the verdict of one with a stake may turn on


@dataclass(frozen=True, kw_only=True)
class CommentVote:
    """`/flake approve`, or `/flake override` with its reason."""

    comment: int
    login: str
    bot: bool = False
    at: datetime
    reason: str = ""


@dataclass(frozen=True)
class DeclaredMove:
    """A move that a pull request asks for, before the inventories have borne it out."""

    move: Move
    at: datetime
    by: str | None = None  # who commanded it; None for a trailer


@dataclass(frozen=True, kw_only=True)
class PullState:
    """A pull request as last read, with what people have commanded on it."""

    pull: Pull
    start: str  # where its head left the base
    paths: frozenset[str] = frozenset()
    claims: tuple[str, ...] = ()  # its commits that have trailers
    authors: frozenset[str] = frozenset()  # and requesters, in lower case
    pushes: dict[str, datetime] = field(default_factory=dict)  # when each head came
    approvals: tuple[CommentVote, ...] = ()
    override: CommentVote | None = None
    earlier_overrides: tuple[CommentVote, ...] = ()
    moves: tuple[DeclaredMove, ...] = ()
    # The next two are from the last verdict on this head.
    deleted_tests: frozenset[Identity] | None = None  # that it had added; None with no verdict
    has_stake: bool = False  # its own runs or faults were part of that verdict

    def head_at(self, moment: datetime) -> str | None:
        """The head at that moment.

        A comment names no commit, so its time has to tell which head its author saw.
        """
        earlier = [(at, head) for head, at in self.pushes.items() if at < moment]
        return max(earlier, key=lambda push: push[0])[1] if earlier else None


@dataclass(frozen=True, kw_only=True)
class Group:
    """An entry of a merge queue."""

    head: str
    base: str
    branch: str
    target: str
    pull: int


@dataclass(frozen=True, kw_only=True)
class Posted:
    """The Check Run that was last written for a commit."""

    id: int
    completed: bool
    text: str = ""  # a digest, as are the next two
    gist: str = ""
    annotations: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Head:
    """A commit that carries a check."""

    commit: str
    seen_at: datetime
    branches: tuple[str, ...] = ()  # the judged ones that it was pushed to
    attempts: tuple[WorkflowRun, ...] = ()
    attendance: tuple[Attendance, ...] = ()  # of those attempts
    posted: Posted | None = None
    writing: bool = False  # a write began, and may or may not have happened
    unreadable: dict[str, str] = field(default_factory=dict)  # artifacts, and why
    collected: tuple[Collected, ...] = ()
    from_forks: Size = NOTHING  # of the uploads in their artifacts, together
    dequeued: bool = False  # it was a merge queue's entry, and has left
    begun: int = 0  # judgements in a row that the process did not live to end


@dataclass(frozen=True, kw_only=True)
class Unplaced:
    """A stored run whose upload has yet to be held against GitHub."""

    run: int
    said: Place
    witness: Witness


@dataclass(frozen=True, kw_only=True)
class LeaseState:
    """The life of one test's lease on the default branch."""

    test_id: str
    live: bool = False  # its row is there now
    ended: bool = False  # an earlier lease of this test has ended
    landed_on: date | None = None
    mark: int = 0  # the newest run on record when the row landed
    issue: int | None = None
    round: int = 0  # how many issues it has had closed, which keeps their markers apart
    shown: str = ""  # a digest of what the issue was last seen to say
    assigned: str = ""  # the owner that we last tried to assign
    assignable: bool = False


@dataclass(frozen=True, kw_only=True)
class IssueDraft:
    """What a lease's issue is to say, until GitHub has it."""

    test_id: str
    stage: Literal["proposed", "leased", "spent", "ended"]
    title: str
    body: str
    unassigned_body: str = ""  # for an owner who turns out not to be assignable
    owner: str = ""
    found: int | None = None  # an issue of ours that has its marker
    opening: bool = False  # a call to open it began, and may or may not have happened


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """One of the App's own pull requests."""

    branch: str
    pull: int | None = None
    title: str
    requesters: frozenset[str] = frozenset()
    tests: tuple[str, ...] = ()  # that it leases
    adoption: bool = False
    about: str = ""  # what the App proposed unasked, so that a refusal is not asked again


@dataclass(frozen=True, kw_only=True)
class OpenRepair:
    """How far a runner's patch has got on its way to a pull request."""

    job: str
    commit: str = ""
    look: str = ""  # its job
    pull: int | None = None
    reply: str = ""  # once it goes no further


@dataclass(frozen=True)
class Landing:
    """The commits by which an accepted fix entered each branch."""

    attempt: str
    commits: dict[str, str]  # by branch


@dataclass(frozen=True)
class CommandReply:
    """The one reply to a command, from just before it is sent."""

    comment: str
    sent: bool  # until then, the reply may or may not be on GitHub


@dataclass(frozen=True, kw_only=True)
class CommandRate:
    """One person's commands in the latest minute in which they gave any."""

    login: str
    minute: datetime
    comments: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class WeeklyEvent:
    """One event of a weekly count."""

    kind: str
    about: str
    monday: date


@dataclass(frozen=True, kw_only=True)
class UpkeepState:
    """What a repository's timer and its adoption have got to."""

    tended_on: date | None = None
    adopted: bool = False
    summoned: bool = False  # an event is queued to work through due checks and drafts
    adoption: Commented | None = None  # a command that waits for its tickets


@dataclass(frozen=True, kw_only=True)
class News:
    """An approval that a pull request awaits, or a fix that the runner has accepted."""

    key: str
    kind: Literal["approval", "fixed"]
    at: datetime
    entries: tuple[Entry, ...] = ()
    pull: int | None = None  # that awaits it
    awaited: tuple[str, ...] = ()
    involved: frozenset[str] = frozenset()  # who cannot give it
    look: str = ""  # the job that accepted it
    told: bool = False


@dataclass(frozen=True, kw_only=True)
class Told:
    """How far a repository's notices have got."""

    change: int = 0  # the number of the last change of state that was weighed
    week: date | None = None  # the Monday on which the last digest was due


@dataclass(frozen=True, kw_only=True)
class NoticePost:
    """A notice's issue or comment, until GitHub has it."""

    id: str
    at: datetime
    body: str
    number: int | None = None  # where the comment goes; None for a new issue
    title: str = ""
    tests: tuple[Identity, ...] = ()  # that the issue is about
    opening: bool = False  # a call to open it began, and may or may not have happened
    closing: bool = False  # the issue with that number is to be closed instead


@dataclass(frozen=True)
class RedIssue:
    """A notice's issue, for as long as it is an open task."""

    number: int
    tests: tuple[Identity, ...]


class RecordKind(NamedTuple):
    """The name under which records of a kind are stored, and what each is found by."""

    name: str
    key: Callable[[Any], object]
    tag: Callable[[Any], str] = lambda record: ""


def _pull_tag(state: PullState) -> str:
    pull = state.pull
    return f"{pull.state} {pull.head if pull.state == 'open' else pull.target}"


def _move_key(moved: RecordedMove) -> str:
    return repr((moved.pull, moved.source, moved.destination, moved.move.old, moved.move.new))


RECORD_KINDS: dict[type, RecordKind] = {
    CommandReply: RecordKind("answers", lambda answer: answer.comment),
    UpkeepState: RecordKind("calendar", lambda upkeep: ""),
    Group: RecordKind("groups", lambda group: group.head),
    WorkflowStats: RecordKind("habits", lambda stats: f"{stats.workflow} {stats.event}"),
    Head: RecordKind("heads", lambda head: head.commit),
    IssueDraft: RecordKind("issue drafts", lambda draft: draft.test_id),
    Landing: RecordKind("landings", lambda landing: landing.attempt),
    WeeklyEvent: RecordKind(
        "marks", lambda mark: f"{mark.kind} {mark.about}", lambda mark: str(mark.monday)
    ),
    News: RecordKind(
        "news", lambda news: news.key, lambda news: f"{'told' if news.told else 'new'} {news.kind}"
    ),
    Notice: RecordKind("notices", lambda notice: notice.id),
    NoticePost: RecordKind("notice posts", lambda post: post.id),
    RedIssue: RecordKind("red issues", lambda issue: issue.number),
    Told: RecordKind("told", lambda told: ""),
    CommandRate: RecordKind("paces", lambda rate: rate.login),
    Proposal: RecordKind("proposals", lambda proposal: proposal.branch),
    PullState: RecordKind("pulls", lambda state: state.pull.number, _pull_tag),
    OpenRepair: RecordKind("repairs", lambda repair: repair.job),
    RecordedMove: RecordKind("moves", _move_key, lambda moved: str(moved.pull)),
    LeaseState: RecordKind(
        "terms", lambda lease_state: lease_state.test_id, lambda lease_state: str(lease_state.issue)
    ),
    Tip: RecordKind("tips", lambda tip: tip.branch),
    Unplaced: RecordKind("unplaced", lambda one: one.run, lambda one: str(one.witness.run)),
}


def key_of(record: object) -> object:
    return RECORD_KINDS[type(record)].key(record)
