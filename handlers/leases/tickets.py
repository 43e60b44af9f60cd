"""Gives one of the App's pull requests its tickets back when someone reopens it."""

from dataclasses import replace

from flakewarden.checks.gate.amendments import proposed
from flakewarden.checks.gate.leases import ticket_issue
from flakewarden.handlers.facts.gathering import of_pull
from flakewarden.handlers.leases.issues import Issues
from flakewarden.handlers.ports.records import LeaseState, PullState
from flakewarden.handlers.warden import Warden


def restore_tickets(warden: Warden, state: PullState) -> None:
    """Drafts the reopening of each issue that closing the pull request took along."""
    pull = state.pull
    proposal = warden.proposals.get(pull.branch) if pull.ours and pull.state == "open" else None
    if proposal is None or proposal.pull != pull.number:
        return
    states = warden.lease_states.some(proposal.tests)
    if not (bereft := {one.test_id: one for one in states if _has_lost_its_issue(warden, one)}):
        return
    issues = Issues(warden)
    for row in proposed(warden.remote, of_pull(warden, state)[0]).leases:
        lease_state, ticket = bereft.get(row.test_id), ticket_issue(row, warden.repository.name)
        if (
            lease_state
            and ticket
            and ticket in (lease_state.issue, issues.former(lease_state, row))
        ):
            warden.drafts.put(replace(issues.proposed(lease_state), found=ticket))


def _has_lost_its_issue(warden: Warden, state: LeaseState) -> bool:
    """Whether we have closed its issue, or are about to."""
    if draft := warden.drafts.get(state.test_id):
        return draft.stage == "ended"
    return bool(state.round) and not (state.issue or state.live)
