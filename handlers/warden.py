"""One repository, as a handler finds it: GitHub on one side and the ledger on the other."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from flakewarden.checks.gate.files import Gate, read_gate
from flakewarden.checks.repository.subject import Subject
from flakewarden.checks.suspects.expected_reports import WorkflowStats
from flakewarden.checks.suspects.moves import RecordedMove
from flakewarden.handlers.ports import records
from flakewarden.handlers.ports.github import Remote, Repository
from flakewarden.handlers.ports.ledger import RepoLedger, Urgency
from flakewarden.handlers.ports.setbacks import LONGEST_LAG, Lagging


class Warden:
    """All that a handler may read or write of one repository, at one moment."""

    def __init__(
        self,
        repository: Repository,
        remote: Remote,
        ledger: RepoLedger,
        now: datetime,
        public_url: str = "",
        waited: timedelta | None = None,
    ) -> None:
        """`waited` is how long the event in hand has been put off. None: this work cannot be."""
        self.waited = waited
        self.repository = repository
        self.remote = remote
        self.ledger = ledger
        self.now = now
        self.pages = public_url and f"{public_url.rstrip('/')}/{repository.name}"
        self.today = now.astimezone(UTC).date()
        self.replies = ledger.records(records.CommandReply)
        self.drafts = ledger.records(records.IssueDraft)
        self.groups = ledger.records(records.Group)
        self.workflow_stats = ledger.records(WorkflowStats)
        self.heads = ledger.records(records.Head)
        self.landings = ledger.records(records.Landing)
        self.jobs = ledger.jobs
        self.weekly_events = ledger.records(records.WeeklyEvent)
        self.moves = ledger.records(RecordedMove)
        self.news = ledger.records(records.News)
        self.posts = ledger.records(records.NoticePost)
        self.red_issues = ledger.records(records.RedIssue)
        self.command_rates = ledger.records(records.CommandRate)
        self.proposals = ledger.records(records.Proposal)
        self.pulls = ledger.records(records.PullState)
        self.repairs = ledger.records(records.OpenRepair)
        self.lease_states = ledger.records(records.LeaseState)
        self.tips = ledger.records(records.Tip)
        self.unplaced = ledger.records(records.Unplaced)

    @property
    def upkeep(self) -> records.UpkeepState:
        return self.ledger.records(records.UpkeepState).get("") or records.UpkeepState()

    @upkeep.setter
    def upkeep(self, upkeep: records.UpkeepState) -> None:
        self.ledger.records(records.UpkeepState).put(upkeep)

    def doubt(self, contradiction: str, within: timedelta = LONGEST_LAG) -> None:
        """Puts off the event, which GitHub's answer contradicts. Past `within`, that stands."""
        if self.waited is not None and self.waited < within:
            raise Lagging(contradiction)

    def tip(self, branch: str | None = None) -> str | None:
        """A branch's tip as last seen. With no branch, the default one's."""
        branch = branch or self.repository.default_branch
        known = self.tips.get(branch)
        return known.commit if known else self.remote.branch_tip(branch)

    def is_default_tip(self, subject: Subject) -> bool:
        on_default = subject.pull is None and subject.branch == self.repository.default_branch
        return on_default and subject.commit == self.tip()

    def gate(self, branch: str | None = None) -> Gate:
        tip = self.tip(branch)
        return read_gate(self.remote, tip) if tip else Gate()

    def judged(self, branches: Iterable[str]) -> frozenset[str]:
        policy, default = self.gate().policy, self.repository.default_branch
        return frozenset(branch for branch in set(branches) if policy.judges(branch, default))

    def head(self, commit: str) -> records.Head:
        return self.heads.get(commit) or records.Head(commit=commit, seen_at=self.now)

    def open_pulls(self) -> list[records.PullState]:
        return self.pulls.starting("open ")

    def judge_soon(self, *heads: str, urgency: Urgency = Urgency.OWN) -> None:
        self.ledger.due_checks.add(heads, self.now, urgency)

    def judge_branches_soon(self) -> None:
        tips = self.tips.all()
        judged = self.judged(tip.branch for tip in tips)
        self.judge_soon(*(t.commit for t in tips if t.branch in judged), urgency=Urgency.BRANCH)

    def judge_pulls_soon(self, target: str | None = None) -> None:
        """Makes the open pull requests' checks due. Those that are about to merge go first."""
        pulls = [state.pull for state in self.open_pulls() if target in (None, state.pull.target)]
        merging = [pull.head for pull in pulls if pull.auto_merge]
        merging += [group.head for group in self.groups.all()]
        self.judge_soon(*(pull.head for pull in pulls), urgency=Urgency.OPEN)
        self.judge_soon(*merging, urgency=Urgency.MERGING)

    def judge_pull_soon(self, state: records.PullState) -> None:
        self.judge_soon(*self.commits_of([state]))

    def commits_of(self, states: Iterable[records.PullState]) -> list[str]:
        """The commits that carry these pull requests' checks: their heads, and queue entries."""
        heads = {state.pull.number: state.pull.head for state in states}
        return [*heads.values(), *(one.head for one in self.groups.all() if one.pull in heads)]
