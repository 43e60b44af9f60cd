"""`/flake lease`, `renew` and `release`"""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from flakewarden.checks.commands.forms import (
    LeaseCommand,
    ReleaseCommand,
    RenewCommand,
)
from flakewarden.checks.commands.naming import listed_tests
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.amendments import Amendment
from flakewarden.checks.gate.leases import (
    Lease,
    lease_end,
    lease_problems,
    names_ticket,
    ticket_issue,
)
from flakewarden.checks.identity.ids import TestId, without_parameters
from flakewarden.checks.identity.names import candidates, find_test
from flakewarden.checks.properties.replay import judge_replay, write_counterexample
from flakewarden.checks.runs.history import History
from flakewarden.checks.text.documents import shown
from flakewarden.checks.verdict import Facts, Suspect, Verdict
from flakewarden.checks.verdict.causes import MOST_LEASED, of_one_cause
from flakewarden.checks.verdict.lease_drafts import locations_of, rate_of
from flakewarden.checks.verdict.properties import lease_problems_of_property, replays_of
from flakewarden.handlers.commands.call import Call, Declined, Explained
from flakewarden.handlers.jobs.measure import measured_rates
from flakewarden.handlers.leases import proposals
from flakewarden.handlers.leases.issues import Issues
from flakewarden.handlers.ports.github import IssuesDisabled
from flakewarden.handlers.ports.records import Proposal
from flakewarden.handlers.views import leases as views
from flakewarden.handlers.views.markdown import said, say

_TITLES = {"lease": "Lease", "renewal": "Renew the lease of", "change": "Change the lease of"}


class _Asked(NamedTuple):
    """A row to propose, and the one that it replaces."""

    kind: str
    row: Lease
    old: Lease | None = None


def lease(call: Call, command: LeaseCommand) -> str:
    facts, verdict = call.judged()
    if command.by_cause:
        tests = [one.name for one in of_one_cause(facts, verdict, command.test)]
    else:
        tests, command = listed_tests(command, call.names(verdict))
    if not tests:
        raise Declined("no red flaky test has that cause")
    if len(tests) > MOST_LEASED:
        raise Declined(
            f"that is {len(tests):,} tests, and one command leases {MOST_LEASED} at most"
        )
    facts, _ = call.judged(tests)
    for history in (history for test in tests for history in facts.named(test)):
        call.warden.ledger.failures.watch(history.identity)  # which gives it a rate
    facts, verdict = call.judged(tests)
    # Among several, a test that has its owner is not meant to be renewed.
    kept = [test for test in tests if tests[1:] and _is_owned(verdict, test)]
    if not (wanted := [test for test in tests if test not in kept]):
        raise Declined("each of these is under a live lease already")
    asked = [_row_for(call, facts, verdict, replace(command, test=test)) for test in wanted]
    reply = _propose(call, facts, _each_row_once(asked))
    words = set(re.findall(r"\w+", command.reason))
    unleased = [
        one.name
        for one in verdict.in_state("red")
        if TestId.parse(without_parameters(one.name)).title in words
        if not any(map(one.history.answers_to, tests))
    ]
    reason = command.reason if command.comma or unleased else ""
    notes = say("replies", "left_out", kept=kept, unleased=unleased, reason=reason)
    return f"{reply!s}\n\n{notes!s}".strip()


def _is_owned(verdict: Verdict, test: str) -> bool:
    return {one.state for one in verdict.suspects_named(test)} == {"owned"}


def _row_for(call: Call, facts: Facts, verdict: Verdict, command: LeaseCommand) -> _Asked:
    warden, suspects = call.warden, verdict.suspects_named(command.test)
    histories = [one.history for one in suspects] or facts.named(command.test)
    old = _held(warden.gate(call.target).leases, command.test, suspects)
    if old is None:
        row = draft_lease(call, facts, command.test, suspects, histories)
        row = replace(row, owner=command.owner or row.owner, reason=command.reason)
        return _Asked("lease", _for_a_term(call, row, command.days))
    row = replace(old, owner=command.owner or old.owner, reason=command.reason)
    if any(one.uncovered for one in suspects if one.covers is not None):
        covered = {place for one in suspects for place in one.covers or ()}
        row = replace(row, locations=tuple(sorted({*covered, *locations_of(suspects, histories)})))
    if (row.locations, row.owner) != (old.locations, old.owner) and old.expires_on >= warden.today:
        return _Asked("change", row, old)
    return _renewal(call, old, row, histories, command.days)


def _each_row_once(asked: Sequence[_Asked]) -> list[_Asked]:
    """Joins what several cases of a test ask of the one row that they share."""
    by_test: dict[str, _Asked] = {}
    for one in asked:
        first = by_test.setdefault(one.row.test_id, one)
        places = tuple(sorted({*first.row.locations, *one.row.locations}))
        if one is not first:
            by_test[one.row.test_id] = first._replace(row=replace(first.row, locations=places))
    return list(by_test.values())


def renew(call: Call, command: RenewCommand) -> str:
    old = _lease_of_issue(call)
    if old is None:
        raise BadInput("this is not the expiry issue of a lease; the check links to that")
    suspects = [one for one in call.judged()[1].suspects if one.lease == old]
    if any(suspect.spent for suspect in suspects):
        raise Declined("this lease is no longer needed: its test's failures are fixed or closed")
    histories = [one.history for one in suspects]
    asked = _renewal(call, old, replace(old, reason=command.reason), histories, command.days)
    return _propose(call, call.judged([old.test_id])[0], [asked])


def release(call: Call, command: ReleaseCommand) -> str:
    _, verdict = call.judged()
    # Another branch may still hold a row that the default branch has dropped.
    branches = [call.pull.pull.target, call.target] if call.pull else [call.target]
    homes = {row: branch for branch in branches for row in call.warden.gate(branch).leases}
    if not homes:
        raise Declined(f"{call.target} has no lease")
    row = _named(command.test, homes, verdict.suspects) if command.test else _lease_of_issue(call)
    if row is None:
        raise BadInput("name the test, or comment on its lease's expiry issue")
    change = Amendment(released=frozenset([row.test_id]))
    proposal = Proposal(
        branch=proposals.branch_for("release", homes[row], row.test_id),
        title=views.titled("Release", [row.test_id]),
    )
    body = views.pull_body(change, call.event.login)
    pull = proposals.propose(call.warden, proposal, homes[row], change, body)
    standing = any(one.standing for one in verdict.suspects if one.lease == row)
    return say("replies", "released", pull=pull, test=row.test_id, still_suspect=standing)


def _held(leases: Sequence[Lease], test: str, suspects: Sequence[Suspect]) -> Lease | None:
    """The lease that the command is about. One case's row is not the lease of every case."""
    rows = [one.lease for one in suspects if one.lease and one.lease in leases and not one.spent]
    shared = {one.lease for one in suspects if not one.spent}
    return next((row for row in rows if row.test_id == test or shared == {row}), None)


def _named(typed: str, leases: Collection[Lease], suspects: Sequence[Suspect]) -> Lease:
    """The lease that the typed words name: by its own name, or that of any test under it."""
    named = {one.name: one.lease for one in suspects if one.lease and one.lease in leases}
    named |= {row.test_id: row for row in leases}
    found = {named[name] for name in candidates(typed, named)}
    return found.pop() if len(found) == 1 else named[find_test(typed, named)]


def draft_lease(
    call: Call, facts: Facts, test: str, suspects: Sequence[Suspect], histories: Sequence[History]
) -> Lease:
    file = next((history.file for history in histories if history.file), None)
    owners = facts.code_owners(file)
    return Lease(
        test_id=test,
        owner=next((one for one in owners if one.startswith("@")), f"@{call.event.login}"),
        expires_on=call.warden.today,
        leased_on=call.warden.today,
        failure_rate=rate_of(histories) | measured_rates(call.warden, facts, test),
        locations=locations_of(suspects, histories),
    )


def _for_a_term(call: Call, row: Lease, days: int | None) -> Lease:
    today, longest = call.warden.today, call.warden.gate(call.target).policy.lease_days
    if days and days > longest:
        raise BadInput(f"the policy allows a lease of at most {longest} days, not {days}")
    return replace(row, leased_on=today, expires_on=lease_end(today, days or longest))


def _renewal(
    call: Call, old: Lease, row: Lease, histories: Sequence[History], days: int | None
) -> _Asked:
    row = _for_a_term(call, row, days)
    if row.expires_on <= old.expires_on:
        raise Declined(
            f"the lease of {shown(old.test_id)} holds through {old.expires_on}; "
            "a new term would end no later"
        )
    rates = old.failure_rate | rate_of(histories)
    row = replace(row, renewals=old.renewals + 1, failure_rate=rates, adopted=False)
    return _Asked("renewal", row, old)


def _propose(call: Call, facts: Facts, asked: Sequence[_Asked]) -> str:
    warden, login = call.warden, call.event.login
    policy, rows, files = warden.gate(call.target).policy, [], dict[str, bytes]()
    for one in asked:
        for problem in lease_problems(one.row, policy, warden.today):
            if problem.code != "no-ticket":
                raise Declined(f"the lease would be invalid: {problem.message}")
        row, beside = _with_counterexample(facts, one.row)
        rows.append(row)
        files |= beside
    if issue := _ticket_for(call, rows[0], asked[0].old):
        rows = [replace(row, reason=f"{row.reason}, #{issue}") for row in rows]
    change, kind = Amendment(leases=tuple(rows)), asked[0].kind
    tests = tuple(row.test_id for row in rows)
    proposal = Proposal(
        branch=proposals.branch_for("lease", call.target, *sorted(tests)),
        title=views.titled(_TITLES[kind], tests, "Lease {} flaky tests"),
        requesters=frozenset([login.lower()]),
        tests=tests,
    )
    body = views.pull_body(change, login)
    pull = proposals.propose(warden, proposal, call.target, change, body, files)
    asks = call.verdict_on(pull).asks
    escalated = next((ask.escalated for ask in asks if ask.escalated), None)
    values = {
        "kind": kind,
        "leases": rows,
        "kinds": [one.kind for one in asked],
        "issue": issue,
        "escalated": escalated,
    }
    return say("replies", "leased", pull=pull, **values, **call.approver)


def _with_counterexample(facts: Facts, row: Lease) -> tuple[Lease, dict[str, bytes]]:
    """The row and the files to land with it: a property's lease names its counterexample."""
    files = {}
    for problem in lease_problems_of_property(facts, row):
        if problem.code != "property-lease-unnamed":
            raise Explained(said(problem))
        row = replace(row, reason=f"{row.reason}, {problem.details['path']}")
    for replay in replays_of(facts):
        if (finding := judge_replay(replay)) and finding.path and finding.path in row.reason:
            files[finding.path] = write_counterexample(replay, finding)
    return row, files


def _ticket_for(call: Call, row: Lease, old: Lease | None) -> int | None:
    """The issue that we give the row as its ticket, if its reason names none."""
    warden, policy = call.warden, call.warden.gate(call.target).policy

    def is_open(number: int | None) -> bool:
        return bool(number and (issue := warden.remote.issue(number)) and issue.open)

    if names_ticket(row.reason, policy):
        if (number := ticket_issue(row, warden.repository.name)) and not is_open(number):
            raise Declined(f"the ticket, issue {number}, is closed or does not exist")
        return None
    number = ticket_issue(old, warden.repository.name) if old else None
    try:
        return number if is_open(number) else Issues(warden).open_for(row.test_id)
    except IssuesDisabled:
        raise BadInput(
            "Issues are switched off here, so the reason has to name a ticket elsewhere, "
            f"one that matches {shown(policy.ticket_pattern)}"
        ) from None


def _lease_of_issue(call: Call) -> Lease | None:
    leases = call.warden.gate(call.target).leases
    tests = {state.test_id for state in call.warden.lease_states.all(str(call.event.number))}
    return next((row for row in leases if row.test_id in tests), None)
