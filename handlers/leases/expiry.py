"""Each lease's one issue: its open task from the day it lands until it ends."""

from collections import defaultdict
from collections.abc import Sequence, Set
from contextlib import suppress
from dataclasses import replace

from flakewarden.checks.gate.amendments import Amendment
from flakewarden.checks.gate.leases import LEASES_PATH, Lease, ticket_issue
from flakewarden.checks.verdict import Facts, Suspect, Verdict
from flakewarden.handlers.digests import digest, stored_digests
from flakewarden.handlers.leases import proposals
from flakewarden.handlers.leases.issues import Issues, assignee
from flakewarden.handlers.ports.github import IssuesDisabled
from flakewarden.handlers.ports.ledger import Urgency
from flakewarden.handlers.ports.records import IssueDraft, LeaseState, Proposal
from flakewarden.handlers.views import leases as views
from flakewarden.handlers.warden import Warden


def judge_lease_pulls_soon(warden: Warden) -> None:
    heads = [state.pull.head for state in warden.open_pulls() if LEASES_PATH in state.paths]
    warden.judge_soon(*heads, urgency=Urgency.OPEN)


def tend(warden: Warden, facts: Facts, verdict: Verdict) -> None:
    """After a verdict on the default branch. It only drafts, and so holds up no other check."""
    if LEASES_PATH in verdict.gate.broken:  # which never reads as "no leases"
        return
    leases = {lease.test_id: lease for lease in verdict.gate.leases}
    waiting = {draft.test_id: draft for draft in warden.drafts.all()}
    drafter, proposed = _Drafter(warden, facts, verdict), _proposed(warden)
    drafts = {test: waiting[test] for test in (proposed - leases.keys()) & waiting.keys()}
    with suppress(IssuesDisabled):
        for lease_state in _lease_states(warden, leases.keys()):
            test, earlier = lease_state.test_id, waiting.get(lease_state.test_id)
            if lease := leases.get(test):
                drafts |= drafter.draft(lease_state, lease, earlier)
            elif (lease_state.issue or (earlier and earlier.opening)) and test not in proposed:
                title, body = views.ended_issue(lease_state)
                ended = IssueDraft(test_id=test, stage="ended", title=title, body=body)
                drafts[test] = replace(ended, opening=not lease_state.issue)
    if drafts != waiting:
        with warden.ledger.locked() as ledger:
            for test in waiting.keys() - drafts.keys():
                ledger.records(IssueDraft).remove(test)
            for draft in (one for test, one in drafts.items() if one != waiting.get(test)):
                ledger.records(IssueDraft).put(draft)
    _propose_removal(warden, [one.lease for one in verdict.suspects if one.spent and one.lease])


class _Drafter:
    def __init__(self, warden: Warden, facts: Facts, verdict: Verdict) -> None:
        self._warden, self._issues = warden, Issues(warden)
        self._view = views.ExpiryIssues(warden, verdict.gate.policy, facts.surveys)
        self._suspects: dict[str, list[Suspect]] = defaultdict(list)
        for suspect in verdict.suspects:
            for name in suspect.history.names:
                self._suspects[name].append(suspect)

    def draft(
        self, lease_state: LeaseState, lease: Lease, earlier: IssueDraft | None
    ) -> dict[str, IssueDraft]:
        """Empty if its issue says this already."""
        suspects = self._suspects[lease_state.test_id]
        if lease_state.shown and lease_state.shown == digest(
            self._view.text(lease_state, lease, suspects)
        ):
            return {}
        found = (
            earlier.found
            if earlier
            else None
            if lease_state.issue
            else self._find(lease_state, lease)
        )
        lease_state = replace(lease_state, issue=lease_state.issue or found)
        unassigned = self._view.text(replace(lease_state, assignable=False), lease, suspects)
        title, body = unassigned
        if assignee(lease.owner):
            title, body = self._view.text(replace(lease_state, assignable=True), lease, suspects)
        draft = IssueDraft(
            test_id=lease_state.test_id,
            stage="spent" if any(suspect.spent for suspect in suspects) else "leased",
            title=title,
            body=body,
            unassigned_body=unassigned[1],
            owner=lease.owner,
            found=found,
            opening=bool(earlier and earlier.opening),
        )
        return {lease_state.test_id: draft}

    def _find(self, lease_state: LeaseState, lease: Lease) -> int | None:
        if issue := self._issues.marked(lease_state):
            return issue.number
        # A proposal that was closed and then reopened still names the issue that it began with.
        earlier = lease_state.round and self._issues.marked(
            replace(lease_state, round=lease_state.round - 1)
        )
        named = ticket_issue(lease, self._warden.repository.name)
        return named if earlier and earlier.number == named else None


def _lease_states(warden: Warden, leased: Set[str]) -> list[LeaseState]:
    lease_states = {lease_state.test_id: lease_state for lease_state in warden.lease_states.all()}
    live = {test for test, lease_state in lease_states.items() if lease_state.live}
    if live != leased:
        mark = warden.ledger.runs.newest_id()
        with warden.ledger.locked() as ledger:
            for test in live ^ leased:
                lease_state = lease_states.get(test) or LeaseState(test_id=test)
                if test in leased:
                    lease_states[test] = replace(
                        lease_state, live=True, landed_on=warden.today, mark=mark
                    )
                else:
                    lease_states[test] = replace(lease_state, live=False, ended=True)
                ledger.records(LeaseState).put(lease_states[test])
    return list(lease_states.values())


def _proposed(warden: Warden) -> set[str]:
    return {
        test
        for proposal in warden.proposals.all()
        if proposal.tests and (proposal.pull is None or proposals.open_state(warden, proposal))
        for test in proposal.tests
    }


def _propose_removal(warden: Warden, spent: Sequence[Lease]) -> None:
    target = warden.repository.default_branch
    branch, tests = proposals.branch_for("spent", target), sorted({one.test_id for one in spent})
    earlier, about = warden.proposals.get(branch), stored_digests(frozenset(spent))
    if not tests:  # a recurrence has brought them back to life
        if earlier and (state := proposals.open_state(warden, earlier)):
            warden.remote.close_pull(state.pull.number)
            warden.proposals.remove(branch)
    elif not (earlier and earlier.pull and earlier.about in about):
        title, body = views.removal(tests)
        proposal = Proposal(branch=branch, title=title, about=about[0])
        proposals.propose(warden, proposal, target, Amendment(released=frozenset(tests)), body)
