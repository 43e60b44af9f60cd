"""What a pull request does to the leases, the decisions and the policy, and whether it may."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache, partial
from typing import Literal

from flakewarden.checks.gate.approvals import Approval, Consent, People, consent
from flakewarden.checks.gate.decisions import Decision
from flakewarden.checks.gate.files import GATE_PATHS, Gate, read_gate
from flakewarden.checks.gate.leases import Lease, lease_problems, new_row_problems, ticket_issue
from flakewarden.checks.identity.ids import without_parameters
from flakewarden.checks.reasons import Reason, because
from flakewarden.checks.repository.git import Git, UnknownCommit
from flakewarden.checks.repository.subject import Subject


@dataclass(frozen=True, kw_only=True)
class Amendment:
    """A change to leases and decisions, as rows, so that it applies to a base that has moved on."""

    leases: tuple[Lease, ...] = ()  # added or changed
    released: frozenset[str] = frozenset()
    decisions: tuple[Decision, ...] = ()
    withdrawn: tuple[Decision, ...] = ()

    @classmethod
    def between(cls, before: Gate, after: Gate) -> "Amendment":
        kept = {lease.test_id for lease in after.leases}
        return cls(
            leases=tuple(lease for lease in after.leases if lease not in before.rows),
            released=frozenset(lease.test_id for lease in before.leases) - kept,
            decisions=tuple(row for row in after.decisions if row not in before.rows),
            withdrawn=tuple(row for row in before.decisions if row not in after.rows),
        )

    def applied_to(self, gate: Gate) -> Gate:
        gone = self.released | {lease.test_id for lease in self.leases}
        leases = [lease for lease in gate.leases if lease.test_id not in gone]
        replaced = {*self.withdrawn, *self.decisions}
        decisions = [row for row in gate.decisions if row not in replaced]
        return replace(
            gate, leases=(*leases, *self.leases), decisions=(*decisions, *self.decisions)
        )


@dataclass(frozen=True, kw_only=True)
class GateChange:
    """A change that needs a second person."""

    kind: Literal["policy", "lease", "renewal", "lease-change", "decision"]
    row: Lease | Decision | None = None
    escalated: Reason | None = None
    maintainer: bool = False
    problems: tuple[Reason, ...] = ()
    consent: Consent = field(default_factory=Consent)

    @property
    def granted(self) -> bool:
        return self.consent.by is not None and not self.problems


@dataclass(frozen=True, kw_only=True)
class LeaseFacts:
    """What judging a lease's row needs to know beyond the files."""

    repository: str  # owner/name
    today: date
    ended: frozenset[str] = frozenset()  # tests whose earlier lease has ended
    open_tickets: Mapping[int, bool] = field(default_factory=dict)  # absent: no such issue
    adoption: bool = False  # this is the App's one adoption pull request


def proposed(git: Git, subject: Subject) -> Amendment:
    """What a pull request does to the rows. Nothing, if it leaves a file it touches unreadable."""
    if subject.paths.isdisjoint(GATE_PATHS):
        return Amendment()
    before, after = read_gate(git, subject.start), read_gate(git, subject.head)
    return Amendment() if after.broken.keys() & subject.paths else Amendment.between(before, after)


def amend(
    git: Git,
    subject: Subject,
    base: Gate,
    people: People,
    facts: LeaseFacts,
    spelling: Callable[[str], str],
    more_problems: Callable[[Lease], tuple[Reason, ...]],
) -> tuple[Gate, tuple[GateChange, ...]]:
    """The gate that this pull request is judged by, and what it asks for. The policy stays."""
    if not (touched := subject.paths.intersection(GATE_PATHS)):
        return base, ()
    head, amendment = read_gate(git, subject.head), proposed(git, subject)

    gate_at = cache(partial(read_gate, git))

    def judged(ask: GateChange, holds: Callable[[Gate], bool], *, solo: bool = False) -> GateChange:
        def is_current(approval: Approval) -> bool:
            try:
                return approval.head is not None and holds(gate_at(approval.head))
            except UnknownCommit:
                return False

        own = solo or not base.policy.second_person
        given = consent(people, is_current, maintainer=ask.maintainer, allow_own=own)
        more = more_problems(ask.row) if isinstance(ask.row, Lease) else ()
        return replace(ask, consent=given, problems=ask.problems + more)

    def holding(row: Lease | Decision | None) -> Callable[[Gate], bool]:
        return lambda gate: row in gate.rows

    held = {lease.test_id: lease for lease in base.leases}
    among_held, among_ended = _finder(held, spelling), _finder(facts.ended, spelling)
    rows = [
        _lease_ask(
            lease,
            [held[name] for name in among_held(lease.test_id)],
            base,
            facts,
            leased_before=bool(among_ended(lease.test_id)),
        )
        for lease in amendment.leases
    ]
    rows += map(_decision_ask, amendment.decisions)
    asks = [judged(ask, holding(ask.row)) for ask in rows if ask]
    if head.policy != read_gate(git, subject.start).policy and not head.broken.keys() & touched:
        solo = people.sole_writer is not None and not head.policy.second_person
        asks.append(
            judged(GateChange(kind="policy"), lambda gate: gate.policy == head.policy, solo=solo)
        )

    waiting = {ask.row for ask in asks if not ask.granted}
    counted = replace(
        amendment,
        leases=tuple(lease for lease in amendment.leases if lease not in waiting),
        decisions=tuple(row for row in amendment.decisions if row not in waiting),
    )
    broken = {path: cause for path, cause in base.broken.items() if path not in touched}
    broken |= {path: cause for path, cause in head.broken.items() if path in touched}
    return replace(counted.applied_to(base), broken=broken), tuple(asks)


def _finder(names: Iterable[str], spelling: Callable[[str], str]) -> Callable[[str], list[str]]:
    """Finds those of the names that are about one test with another, however each spells it."""
    by_function = defaultdict(list)
    for name in names:
        spelt = spelling(name)
        by_function[without_parameters(spelt)].append((name, spelt))

    def find(wanted: str) -> list[str]:
        function = without_parameters(own := spelling(wanted))
        alike = by_function.get(function, ())
        return [name for name, spelt in alike if spelt in (own, function) or own == function]

    return find


def _decision_ask(decision: Decision) -> GateChange:
    whole_run = re.search(r"/actions/runs/\d+(?!\d|/attempts/\d+/?$)", decision.run or "")
    problems = (because("run-without-attempt"),) if whole_run else ()
    return GateChange(kind="decision", row=decision, maintainer=True, problems=problems)


def _lease_ask(
    lease: Lease, earlier: list[Lease], base: Gate, facts: LeaseFacts, *, leased_before: bool
) -> GateChange | None:
    old = max(earlier, key=lambda row: (row.test_id == lease.test_id, row.renewals), default=None)
    if old and _only_shrinks(old, lease):
        return None
    problems = list(lease_problems(lease, base.policy, facts.today))
    kind: Literal["lease", "renewal", "lease-change"]
    escalated = None
    if old is None:
        kind, renewals = "lease", 0
        if leased_before:
            escalated = because("leased-before")
    elif lease.expires_on > old.expires_on:
        kind, renewals = "renewal", old.renewals + 1
        if renewals > base.policy.max_renewals:
            escalated = because("renewed-too-often", most=base.policy.max_renewals)
    else:
        kind, renewals = "lease-change", old.renewals
    if kind == "lease":
        problems += new_row_problems(lease)
    reasons = [because("row-problem", problem=problem) for problem in problems]
    if lease.renewals < renewals:
        reasons.append(because("renewals-miscounted", renewals=renewals))
    if lease.adopted and not (facts.adoption or (old and old.adopted)):
        reasons.append(because("not-an-adoption"))
    if kind != "lease-change":
        reasons += _ticket_problems(lease, facts)
    return GateChange(
        kind=kind,
        row=lease,
        escalated=escalated,
        maintainer=escalated is not None,
        problems=tuple(reasons),
    )


def _only_shrinks(old: Lease, new: Lease) -> bool:
    fewer = new.locations == old.locations or set() < set(new.locations) <= set(old.locations)
    rest = replace(new, expires_on=old.expires_on, locations=old.locations) == old
    return rest and fewer and new.expires_on <= old.expires_on


def _ticket_problems(lease: Lease, facts: LeaseFacts) -> Iterable[Reason]:
    number = ticket_issue(lease, facts.repository)
    if number is not None and not facts.open_tickets.get(number):
        code = "ticket-closed" if number in facts.open_tickets else "ticket-missing"
        yield because(code, number=number)
