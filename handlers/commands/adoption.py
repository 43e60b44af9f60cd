"""`/flake adopt`"""

from dataclasses import replace

from flakewarden.checks.commands.forms import (
    AdoptCommand,
)
from flakewarden.checks.gate.amendments import Amendment
from flakewarden.checks.verdict.lease_drafts import staggered_ends
from flakewarden.handlers.commands.call import Call, Declined
from flakewarden.handlers.commands.leases import draft_lease
from flakewarden.handlers.leases import proposals
from flakewarden.handlers.leases.issues import Issues
from flakewarden.handlers.ports.records import IssueDraft, LeaseState, Proposal
from flakewarden.handlers.views import leases as views
from flakewarden.handlers.views.markdown import say

_TICKETS_AT_ONCE = 10


def adopt(call: Call, command: AdoptCommand) -> str | None:
    warden, login = call.warden, call.event.login
    facts, verdict = call.judged()
    if warden.upkeep.adopted or any(row.adopted for row in facts.gate.leases):
        raise Declined("this repository has had its one adoption; lease each test by itself")
    suspects = [one for one in verdict.in_state("red") if not one.lease]
    if not suspects:
        raise Declined("no red flaky test lacks a lease, so there is nothing to adopt")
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
            draft_lease(call, facts, one.name, [one], [one.history]),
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
    states = {state.test_id: state for state in warden.lease_states.some(proposal.tests)}
    wanted = (states.get(test) or LeaseState(test_id=test) for test in proposal.tests)
    if len(lacking := [state for state in wanted if not state.issue]) <= _TICKETS_AT_ONCE:
        return False
    issues.open_for(lacking[0].test_id)  # which fails now if the others would
    drafts = [issues.proposed(state) for state in lacking[1:]]
    earlier = warden.proposals.get(proposal.branch)
    with warden.ledger.locked() as ledger:
        # While it stands, no ticket is closed for want of a lease.
        requesters = proposal.requesters | (earlier.requesters if earlier else set())
        ledger.records(Proposal).put(replace(proposal, requesters=requesters))
        for draft in drafts:
            ledger.records(IssueDraft).put(draft)
    warden.upkeep = replace(warden.upkeep, adoption=call.event)
    return True
