"""One repository, as a handler finds it: GitHub on one side and the ledger on the other."""

from collections.abc import Iterable
from datetime import UTC, datetime

from checks.fixes.looks import Look
from checks.gate import Gate, read_gate
from checks.moves import RecordedMove
from checks.reporting import Habit
from checks.surveys import Survey
from handlers import records
from handlers.github import Remote, Repository
from handlers.ledger import Book, Urgency


class Warden:
    def __init__(
        self,
        repository: Repository,
        remote: Remote,
        book: Book,
        now: datetime,
        public_url: str = "",
    ) -> None:
        self.repository = repository
        self.remote = remote
        self.book = book
        self.now = now
        self.pages = public_url and f"{public_url.rstrip('/')}/{repository.name}"
        self.today = now.astimezone(UTC).date()
        self.answers = book.shelf(records.Answer)
        self.drafts = book.shelf(records.IssueDraft)
        self.groups = book.shelf(records.Group)
        self.habits = book.shelf(Habit)
        self.heads = book.shelf(records.Head)
        self.landings = book.shelf(records.Landing)
        self.looks = book.shelf(Look)
        self.marks = book.shelf(records.Mark)
        self.moves = book.shelf(RecordedMove)
        self.paces = book.shelf(records.Pace)
        self.proposals = book.shelf(records.Proposal)
        self.pulls = book.shelf(records.PullState)
        self.surveys = book.shelf(Survey)
        self.terms = book.shelf(records.Term)
        self.tips = book.shelf(records.Tip)
        self.unplaced = book.shelf(records.Unplaced)

    @property
    def calendar(self) -> records.Calendar:
        return self.book.shelf(records.Calendar).get("") or records.Calendar()

    @calendar.setter
    def calendar(self, calendar: records.Calendar) -> None:
        self.book.shelf(records.Calendar).put(calendar)

    def tip(self, branch: str | None = None) -> str | None:
        """As last seen. With no branch, the default one's."""
        branch = branch or self.repository.default_branch
        known = self.tips.get(branch)
        return known.commit if known else self.remote.branch_tip(branch)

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
        self.book.agenda.add(heads, self.now, urgency)

    def judge_branches_soon(self) -> None:
        tips = self.tips.all()
        judged = self.judged(tip.branch for tip in tips)
        self.judge_soon(*(t.commit for t in tips if t.branch in judged), urgency=Urgency.BRANCH)

    def judge_pulls_soon(self, target: str | None = None) -> None:
        """Those that are about to merge go first."""
        pulls = [state.pull for state in self.open_pulls() if target in (None, state.pull.target)]
        merging = [pull.head for pull in pulls if pull.auto_merge]
        merging += [group.head for group in self.groups.all()]
        self.judge_soon(*(pull.head for pull in pulls), urgency=Urgency.OPEN)
        self.judge_soon(*merging, urgency=Urgency.MERGING)

    def judge_pull_soon(self, state: records.PullState) -> None:
        queued = [group.head for group in self.groups.all() if group.pull == state.pull.number]
        self.judge_soon(state.pull.head, *queued)
