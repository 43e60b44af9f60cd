"""`/flake lease`, `renew`, `release` and `adopt`"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from flakewarden.checks.commands import with_known_test
from flakewarden.checks.commands.forms import (
    AdoptCommand,
    LeaseCommand,
    ReleaseCommand,
    RenewCommand,
)
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.amendments import Amendment
from flakewarden.checks.gate.leases import (
    Lease,
    lease_end,
    lease_problems,
    names_ticket,
    ticket_issue,
)
from flakewarden.checks.identity.names import candidates, find_test
from flakewarden.checks.properties.replay import judge_replay, write_counterexample
from flakewarden.checks.repository.owners import owners_in
from flakewarden.checks.runs.history import History
from flakewarden.checks.text.documents import shown
from flakewarden.checks.verdict import Facts, Suspect
from flakewarden.checks.verdict.lease_drafts import locations_of, rate_of, staggered_ends
from flakewarden.checks.verdict.properties import lease_problems_of_property, replays_of
from flakewarden.handlers.commands.call import Call, Declined, Explained
from flakewarden.handlers.jobs.measure import measured_rates
from flakewarden.handlers.leases import proposals
from flakewarden.handlers.leases.issues import Issues
from flakewarden.handlers.ports.github import IssuesDisabled
from flakewarden.handlers.ports.records import IssueDraft, LeaseState, Proposal
from flakewarden.handlers.views import leases as views
from flakewarden.handlers.views.markdown import said, say

_TICKETS_AT_ONCE = 10
_TITLES = {"lease": "Lease", "renewal": "Renew the lease of", "change": "Change the lease of"}


def lease(call: Call, command: LeaseCommand) -> str:
    warden = call.warden
    facts, verdict = call.judged()
    command = with_known_test(command, call.names(verdict))
    for history in call.judged([command.test])[0].named(command.test):
        warden.ledger.failures.watch(history.identity)  # which gives it a rate
    facts, verdict = call.judged([command.test])
    suspects = [one for one in verdict.suspects if one.history.answers_to(command.test)]
    histories = [one.history for one in suspects]
    histories = histories or facts.named(command.test)
    old = _held(warden.gate(call.target).leases, command.test, suspects)
    if old is None:
        row = _draft(call, facts, command.test, suspects, histories)
        row = replace(row, owner=command.owner or row.owner, reason=command.reason)
        return _propose(call, "lease", _for_a_term(call, row, command.days))
    row = replace(old, owner=command.owner or old.owner, reason=command.reason)
    if any(one.uncovered for one in suspects if one.covers is not None):
        covered = {place for one in suspects for place in one.covers or ()}
        row = replace(row, locations=tuple(sorted({*covered, *locations_of(suspects, histories)})))
    if (row.locations, row.owner) != (old.locations, old.owner) and old.expires_on >= warden.today:
        return _propose(call, "change", row, old)
    return _renew(call, old, row, histories, command.days)


def renew(call: Call, command: RenewCommand) -> str:
    old = _lease_of_issue(call)
    if old is None:
        raise BadInput("this is not the expiry issue of a lease; the check links to that")
    suspects = [one for one in call.judged()[1].suspects if one.lease == old]
    if any(suspect.spent for suspect in suspects):
        raise Declined("this lease is spent: its test is explained")
    histories = [one.history for one in suspects]
    return _renew(call, old, replace(old, reason=command.reason), histories, command.days)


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


def adopt(call: Call, command: AdoptCommand) -> str | None:
    warden, login = call.warden, call.event.login
    facts, verdict = call.judged()
    if warden.upkeep.adopted or any(row.adopted for row in facts.gate.leases):
        raise Declined("this repository has had its one adoption; lease each test by itself")
    suspects = [one for one in verdict.in_state("red") if not one.lease]
    if not suspects:
        raise Declined("no red suspect lacks a lease, so there is nothing to adopt")
    suspects.sort(key=lambda one: -one.history.failed / max(one.history.runs, 1))
    ends = staggered_ends(warden.today, facts.gate.policy.lease_days, len(suspects))
    issues, tests = Issues(warden), tuple(one.name for one in suspects)
    proposal = Proposal(
        branch=proposals.branch_for("adoption", call.target),
        title=views.titled("Adopt", tests, "Adopt {} flaky tests"),
        requesters=frozenset([login.lower()]),
        tests=tests,
        adoption=True,
    )
    if _awaits_tickets(call, issues, proposal):
        return None
    rows = [
        replace(
            _draft(call, facts, one.name, [one], [one.history]),
            reason=f"flaky before Flakewarden was adopted, #{issues.open_for(one.name)}",
            expires_on=end,
            adopted=True,
        )
        for one, end in zip(suspects, ends, strict=True)
    ]
    change = Amendment(leases=tuple(rows))
    pull = proposals.propose(warden, proposal, call.target, change, views.pull_body(change, login))
    return say("replies", "adopted", pull=pull, leases=rows, **call.approver)


def _awaits_tickets(call: Call, issues: Issues, proposal: Proposal) -> bool:
    """Whether an adoption has to wait for its tickets.

    Many are opened between checks, and the command is then handled again.
    """
    warden = call.warden
    lease_states = {lease_state.test_id: lease_state for lease_state in warden.lease_states.all()}
    wanted = [lease_states.get(test) or LeaseState(test_id=test) for test in proposal.tests]
    if (
        len(lacking := [lease_state for lease_state in wanted if not lease_state.issue])
        <= _TICKETS_AT_ONCE
    ):
        return False
    issues.open_for(lacking[0].test_id)  # which fails now if the others would
    drafts = [issues.proposed(lease_state) for lease_state in lacking[1:]]
    earlier = warden.proposals.get(proposal.branch)
    with warden.ledger.locked() as ledger:
        # While it stands, no ticket is closed for want of a lease.
        requesters = proposal.requesters | (earlier.requesters if earlier else set())
        ledger.records(Proposal).put(replace(proposal, requesters=requesters))
        for draft in drafts:
            ledger.records(IssueDraft).put(draft)
    warden.upkeep = replace(warden.upkeep, adoption=call.event)
    return True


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


def _draft(
    call: Call, facts: Facts, test: str, suspects: Sequence[Suspect], histories: Sequence[History]
) -> Lease:
    file = next((history.file for history in histories if history.file), None)
    owners = owners_in(facts.git, facts.subject.base, file) if file else ()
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


def _renew(
    call: Call, old: Lease, row: Lease, histories: Sequence[History], days: int | None
) -> str:
    row = _for_a_term(call, row, days)
    if row.expires_on <= old.expires_on:
        raise Declined(f"the lease holds through {old.expires_on}; a new term would end no later")
    rates = old.failure_rate | rate_of(histories)
    row = replace(row, renewals=old.renewals + 1, failure_rate=rates, adopted=False)
    return _propose(call, "renewal", row, old)


def _propose(call: Call, kind: str, row: Lease, old: Lease | None = None) -> str:
    warden, login = call.warden, call.event.login
    problems = lease_problems(row, warden.gate(call.target).policy, warden.today)
    for problem in problems:
        if problem.code != "no-ticket":
            raise Declined(f"the lease would be invalid: {problem.message}")
    row, files = _with_counterexample(call, row)
    row, issue = _with_ticket(call, row, old)
    change = Amendment(leases=(row,))
    proposal = Proposal(
        branch=proposals.branch_for("lease", call.target, row.test_id),
        title=views.titled(_TITLES[kind], [row.test_id]),
        requesters=frozenset([login.lower()]),
        tests=(row.test_id,),
    )
    body = views.pull_body(change, login)
    pull = proposals.propose(warden, proposal, call.target, change, body, files)
    asks = call.verdict_on(pull).asks
    escalated = next((ask.escalated for ask in asks if ask.escalated), None)
    values = {"kind": kind, "lease": row, "issue": issue, "escalated": escalated}
    return say("replies", "leased", pull=pull, **values, **call.approver)


def _with_counterexample(call: Call, row: Lease) -> tuple[Lease, dict[str, bytes]]:
    """The row and the files to land with it: a property's lease names its counterexample."""
    facts, _ = call.judged([row.test_id])
    files = {}
    for problem in lease_problems_of_property(facts, row):
        if problem.code != "property-lease-unnamed":
            raise Explained(said(problem))
        row = replace(row, reason=f"{row.reason}, {problem.details['path']}")
    for replay in replays_of(facts):
        if (finding := judge_replay(replay)) and finding.path and finding.path in row.reason:
            files[finding.path] = write_counterexample(replay, finding)
    return row, files


def _with_ticket(call: Call, row: Lease, old: Lease | None) -> tuple[Lease, int | None]:
    """The row, and the issue that we gave it as its ticket if its reason named none."""
    warden, policy = call.warden, call.warden.gate(call.target).policy

    def is_open(number: int | None) -> bool:
        return bool(number and (issue := warden.remote.issue(number)) and issue.open)

    if names_ticket(row.reason, policy):
        if (number := ticket_issue(row, warden.repository.name)) and not is_open(number):
            raise Declined(f"the ticket, issue {number}, is closed or does not exist")
        return row, None
    number = ticket_issue(old, warden.repository.name) if old else None
    try:
        number = number if is_open(number) else Issues(warden).open_for(row.test_id)
    except IssuesDisabled:
        raise BadInput(
            "Issues are switched off here, so the reason has to name a ticket elsewhere, "
            f"one that matches {shown(policy.ticket_pattern)}"
        ) from None
    return replace(row, reason=f"{row.reason}, #{number}"), number


def _lease_of_issue(call: Call) -> Lease | None:
    leases = call.warden.gate(call.target).leases
    tests = {
        lease_state.test_id for lease_state in call.warden.lease_states.all(str(call.event.number))
    }
    return next((row for row in leases if row.test_id in tests), None)
