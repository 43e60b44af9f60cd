"""The weekly counts. They describe the gate, and rank no person or model."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from flakewarden.checks.gate.files import GATE_PATHS
from flakewarden.checks.gate.leases import Lease
from flakewarden.checks.properties.inputs import is_halved
from flakewarden.checks.runs.lanes import branch_lane
from flakewarden.checks.suspects.weeks import Turnover, monday_of, turnover
from flakewarden.checks.verdict import Facts, Verdict
from flakewarden.handlers.digests import digest, stored_digests
from flakewarden.handlers.ports.records import PullState, WeeklyEvent, key_of
from flakewarden.handlers.warden import Warden

_WEEKS = 8


@dataclass(frozen=True, kw_only=True)
class Week:
    """The counts of one week."""

    monday: date  # in UTC
    expired_leases_that_blocked: int
    shrinks_that_halved: int
    patches_refused_on_disagreement: int
    own_renewals_tried: int
    own_renewals_landed: int


def weekly_counts(warden: Warden) -> list[Week]:
    """The counts of the latest weeks, the present one first."""
    return [
        Week(
            monday=monday,
            expired_leases_that_blocked=kinds["blocked"],
            shrinks_that_halved=kinds["halved"],
            patches_refused_on_disagreement=kinds["disagreed"],
            own_renewals_tried=kinds["renewal-tried"],
            own_renewals_landed=kinds["renewal-landed"],
        )
        for monday in _mondays(warden)
        for kinds in [Counter(event.kind for event in warden.weekly_events.all(str(monday)))]
    ]


def turnovers(warden: Warden) -> dict[date, Turnover]:
    """The default branch's latest weeks by their Mondays, the present one first."""
    mondays, suspects = _mondays(warden), warden.ledger.suspects
    lane = branch_lane(warden.repository.default_branch)
    # A lease's last days may begin in the week before.
    since = datetime.combine(mondays[-1] - timedelta(weeks=1), time(), UTC)
    changes = [one for one in suspects.changes(since=since).values() if one.lane == lane]
    present = suspects.standings(lane)
    return {
        monday: turnover(monday, changes, present, sum(one.kind == "held" for one in events))
        for monday in mondays
        for events in [warden.weekly_events.all(str(monday))]
    }


def _mondays(warden: Warden) -> list[date]:
    return [monday_of(warden.today) - timedelta(weeks=back) for back in range(_WEEKS)]


def note_verdict(warden: Warden, facts: Facts, verdict: Verdict) -> None:
    """Counts what this verdict shows, unless it has been counted already."""
    for kind, about in _events(warden, facts, verdict):
        _note(warden, kind, about)


def note_merged(warden: Warden, state: PullState) -> None:
    """Counts a merged pull request's renewal as landed, if it was counted as tried."""
    if _is_noted(warden, "renewal-tried", state.pull.number):
        _note(warden, "renewal-landed", state.pull.number)


def _events(warden: Warden, facts: Facts, verdict: Verdict) -> Iterator[tuple[str, object]]:
    """What to count from a verdict, each as its kind and what it is about.

    Each is counted once, but what blocks or is blocked counts again in each week.
    """
    pull, refused = facts.subject.pull, verdict.conclusion == "failure"
    for one in verdict.falsified:
        shrunk = (
            one.in_ci.counterexample if one.in_ci else one.finding and one.finding.counterexample
        )
        if shrunk and is_halved(shrunk):
            yield "halved", (pull, one.identity, one.seed, shrunk.digest)
        if pull and refused and one.finding and one.finding.disagreed:
            yield "disagreed", pull
    if pull is None:
        return
    if refused and any(suspect.blocks for suspect in verdict.suspects):
        yield "held", (pull, monday_of(warden.today))
    for suspect in verdict.suspects:
        lease = suspect.lease
        if refused and suspect.blocks and lease and lease.expires_on < warden.today:
            yield "blocked", (lease.test_id, lease.expires_on, monday_of(warden.today))
    renewed = [ask.row for ask in verdict.asks if ask.kind == "renewal"]
    if any(isinstance(row, Lease) and _serves_own_patch(warden, facts, row) for row in renewed):
        yield "renewal-tried", pull


def _serves_own_patch(warden: Warden, facts: Facts, renewal: Lease) -> bool:
    """Whether a renewal comes with a patch, or from someone with an open patch that needs it."""
    if not facts.subject.paths.issubset(GATE_PATHS):
        return True
    old = [row for row in facts.gate.leases if row.test_id == renewal.test_id]
    expired = any(row.expires_on < warden.today for row in old)
    rows = [row for h in facts.named(renewal.test_id) for row in h.rows]
    failed_in = {row.run.origin.pull for row in rows}
    return any(
        state.pull.author.lower() in facts.people.involved
        and not state.paths.issubset(GATE_PATHS)
        and (expired or state.pull.number in failed_in)
        for state in warden.open_pulls()
        if not state.pull.ours
    )


def _is_noted(warden: Warden, kind: str, about: object) -> bool:
    events = (
        WeeklyEvent(kind=kind, about=one, monday=warden.today) for one in stored_digests(about)
    )
    return bool(warden.weekly_events.some(map(key_of, events)))


def _note(warden: Warden, kind: str, about: object) -> None:
    if not _is_noted(warden, kind, about):
        warden.weekly_events.put(
            WeeklyEvent(kind=kind, about=digest(about), monday=monday_of(warden.today))
        )
