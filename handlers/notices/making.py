"""Makes notices of the stored news. Each is stored together with the mark that it was made."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cached_property
from typing import Any

from flakewarden.checks.jobs.reproduce import Look
from flakewarden.checks.notices.changes import is_ripe, news_in
from flakewarden.checks.notices.model import Digest, Entry, Notice, NoticeKind
from flakewarden.checks.runs.lanes import branch_lane
from flakewarden.checks.suspects.states import StateChange
from flakewarden.checks.suspects.weeks import Turnover, monday_of
from flakewarden.checks.verdict import Facts, Suspect, Verdict, judge
from flakewarden.handlers.digests import digest
from flakewarden.handlers.facts.gathering import gather, of_branch
from flakewarden.handlers.ports.records import News, NoticePost, Told
from flakewarden.handlers.tracking.setbacks import NOTICES, is_waiting
from flakewarden.handlers.tracking.suspects import judged_suspects
from flakewarden.handlers.tracking.weekly import turnovers
from flakewarden.handlers.views import notices as views
from flakewarden.handlers.views.check import lease_issues
from flakewarden.handlers.warden import Warden

_STATES = {"ending": ("owned",), "recurred": ("red", "owned")}  # of those told of, if not red


def is_to_tell(warden: Warden) -> bool:
    """Whether any news is ripe. Reads only the ledger."""
    if warden.repository.archived:
        return False
    ripe = _Ripe(warden)
    is_any = bool(ripe.changes or ripe.news or ripe.is_new_week)
    return is_any and not is_waiting(warden.ledger, NOTICES, warden.now)


def make_notices(warden: Warden) -> None:
    ripe, maker = _Ripe(warden), _Maker(warden)
    made: list[Any] = [*maker.of_changes(ripe.changes), *maker.of_news(ripe.news)]
    told = replace(ripe.told, change=max(ripe.changes, default=ripe.told.change))
    if ripe.is_new_week:
        made += maker.digest() if told.week else ()
        told = replace(told, week=monday_of(warden.today))
    if any(isinstance(one, NoticePost) for one in made) and not warden.gate().policy.notify:
        made = [one for one in made if isinstance(one, Notice)]
    with warden.ledger.locked() as ledger:
        for record in [*made, *(replace(news, told=True) for news in ripe.news), told]:
            ledger.records(type(record)).put(record)


class _Ripe:
    """The news whose time has come."""

    def __init__(self, warden: Warden) -> None:
        self._warden = warden
        self.told = warden.ledger.records(Told).get("") or Told()

    @cached_property
    def changes(self) -> Mapping[int, StateChange]:
        warden = self._warden
        changes = warden.ledger.suspects.changes(self.told.change)
        lane = branch_lane(warden.repository.default_branch)
        if not (moments := [one.at for one in changes.values() if one.lane == lane]):
            return changes if is_ripe([one.at for one in changes.values()], warden.now) else {}
        tip = warden.tips.get(warden.repository.default_branch)
        posted = tip and warden.head(tip.commit).posted
        is_running = bool(posted and not posted.completed)
        return changes if is_ripe(moments, warden.now, more_to_come=is_running) else {}

    @cached_property
    def news(self) -> list[News]:
        warden, new = self._warden, self._warden.news.starting("new ")
        ripe = [one for one in new if one.kind == "approval" and is_ripe([one.at], warden.now)]
        if fixes := [one for one in new if one.kind == "fixed"]:
            # A fix for several tests takes a look for each.
            more = any(isinstance(job, Look) for job in warden.jobs.open())
            if is_ripe([one.at for one in fixes], warden.now, more_to_come=more):
                ripe += fixes
        return ripe

    @cached_property
    def is_new_week(self) -> bool:
        return self.told.week != monday_of(self._warden.today)


class _Maker:
    """Words the news, with the owners and the next steps of the default branch's verdict."""

    def __init__(self, warden: Warden) -> None:
        self._warden = warden

    def of_changes(self, changes: Mapping[int, StateChange]) -> Iterator[Notice | NoticePost]:
        lane = branch_lane(self._warden.repository.default_branch)
        own = (one for one in changes.values() if one.lane == lane)
        for kind, tests in news_in(own, self._warden.today).items():
            states = _STATES.get(kind, ("red",))
            still = [one for one in self._suspects if one.state in states]
            if not (suspects := [one for one in still if one.history.identity in tests]):
                continue
            yield (notice := self._notice(kind, max(changes), self._entries(suspects)))
            if kind in ("red", "recurred"):
                if red := [one for one in suspects if one.state == "red"]:
                    of_red = replace(notice, entries=tuple(self._entries(red)))
                    yield views.red_issue(self._warden, of_red, *self._verdict, red)
                suspects = [one for one in suspects if one.state == "owned"]
            yield from self._to_owners(notice, suspects)

    def of_news(self, news: Sequence[News]) -> Iterator[Notice | NoticePost]:
        warden, fixes = self._warden, defaultdict(list)
        for one in news:
            if one.kind == "approval":
                notice = self._notice("approval", one.key, one.entries, one.pull)
                yield (notice := replace(notice, awaited=one.awaited))
                if called := views.callable_owners(notice, but=one.involved):
                    yield views.comment(warden, notice, one.pull, called)
            elif isinstance(look := warden.jobs.get(one.look), Look):
                fixes[look.pull].append(look)
        for pull, looks in fixes.items():
            yield from self._fixed(pull, looks)

    def digest(self) -> Iterator[Notice]:
        monday = monday_of(self._warden.today) - timedelta(weeks=1)
        week = turnovers(self._warden)[monday]
        suspects = [one for one in self._suspects if one.state != "explained"]
        if suspects or week != Turnover():
            suspects.sort(key=lambda one: (-(it := one.history.toll).pulls_blocked, -it.flakes))
            red = sum(one.state == "red" for one in suspects)
            entries = [replace(one, failure="") for one in self._entries(suspects)]
            found = Digest(monday=monday, week=week, red=red, owned=len(suspects) - red)
            yield replace(self._notice("digest", monday, entries), digest=found)

    def _fixed(self, pull: int | None, looks: Sequence[Look]) -> Iterator[Notice | NoticePost]:
        """Tells of fixes for the branch's suspects. A pull request's own are its own affair."""
        warden = self._warden
        suspects = [s for s in self._suspects if any(look.is_for(s.history) for look in looks)]
        if not suspects:
            return
        entries = [replace(one, failure="") for one in self._entries(suspects)]
        yield (notice := self._notice("fixed", looks[0].dispatch.id, entries, pull))
        state = warden.pulls.get(pull) if pull else None
        called = views.callable_owners(notice)
        # The App's own pull request says all this, and has only the owners left to call.
        if (number := pull or self._issue_of(suspects)) and (
            called or not (state and state.pull.ours)
        ):
            yield views.comment(warden, notice, number, called)

    def _to_owners(self, notice: Notice, suspects: Sequence[Suspect]) -> Iterator[NoticePost]:
        """One comment for each owner, on the issue of the first of their leases."""
        by_owner = defaultdict(list)
        for entry in self._entries(suspects):
            by_owner[entry.owners].append(entry)
        for owners, theirs in by_owner.items():
            part = replace(notice, id=digest(notice.id, owners), entries=tuple(theirs))
            if number := next((entry.issue for entry in theirs if entry.issue), None):
                yield views.comment(self._warden, part, number, views.callable_owners(part))

    def _issue_of(self, suspects: Sequence[Suspect]) -> int | None:
        """The issue that follows these tests: a lease's, or a notice's."""
        leases = self._warden.lease_states.some(one.lease.test_id for one in suspects if one.lease)
        if number := next((state.issue for state in leases if state.issue), None):
            return number
        tests = {one.history.identity for one in suspects}
        red = (one for one in self._warden.red_issues.all() if not tests.isdisjoint(one.tests))
        return next((one.number for one in red), None)

    def _notice(
        self, kind: NoticeKind, once_for: object, entries: Sequence[Entry], pull: int | None = None
    ) -> Notice:
        id = digest(kind, once_for, str(self._warden.now))
        return Notice(id=id, kind=kind, at=self._warden.now, entries=tuple(entries), pull=pull)

    def _entries(self, suspects: Sequence[Suspect]) -> list[Entry]:
        judged = judged_suspects(self._verdict[0], suspects) if suspects else []
        return [
            Entry(
                test=suspect.name,
                owners=one.standing.owners,
                expires_on=one.standing.expires_on,
                issue=self._issues.get(suspect.lease.test_id)
                if suspect.lease and not suspect.spent
                else None,
                failure=failures[-1].row.headline if failures else "",
            )
            for suspect, one in zip(suspects, judged, strict=True)
            for failures in [suspect.uncovered or suspect.standing]
        ]

    @property
    def _suspects(self) -> Sequence[Suspect]:
        return self._verdict[1].suspects if self._warden.tip() else ()

    @cached_property
    def _issues(self) -> dict[str, int | None]:
        return lease_issues(self._warden)

    @cached_property
    def _verdict(self) -> tuple[Facts, Verdict]:
        judged = of_branch(self._warden)
        assert judged
        facts = gather(self._warden, *judged)
        return facts, judge(facts, with_review=False)
