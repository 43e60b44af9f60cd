"""Drafts each lease's one issue, which is its open task from the day it lands until it ends."""

from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import replace

from flakewarden.checks.gate.amendments import Amendment
from flakewarden.checks.gate.leases import LEASES_PATH, Lease
from flakewarden.checks.verdict import Facts, Suspect, Verdict
from flakewarden.handlers.digests import digest, stored_digests
from flakewarden.handlers.leases import proposals
from flakewarden.handlers.leases.issues import Issues, assignee
from flakewarden.handlers.ports.github import IssuesDisabled, Refused
from flakewarden.handlers.ports.ledger import Urgency
from flakewarden.handlers.ports.records import IssueDraft, LeaseState, Proposal
from flakewarden.handlers.tracking.setbacks import ISSUES, about_issue, is_waiting, put_off
from flakewarden.handlers.views import leases as views
from flakewarden.handlers.warden import Warden


def judge_lease_pulls_soon(warden: Warden) -> None:
    """Makes the check due on each open pull request that changes the lease file."""
    heads = [state.pull.head for state in warden.open_pulls() if LEASES_PATH in state.paths]
    warden.judge_soon(*heads, urgency=Urgency.OPEN)


def draft_issues(warden: Warden, facts: Facts, verdict: Verdict) -> None:
    """Drafts the leases' issues and proposes to remove spent leases.

    It follows a verdict on the default branch. Issues are only drafted here, so that writing them
    holds up no other check.
    """
    if LEASES_PATH in verdict.gate.broken:  # which never reads as "no leases"
        return
    leases = {lease.test_id: lease for lease in verdict.gate.leases}
    waiting = {draft.test_id: draft for draft in warden.drafts.all()}
    drafter, proposed = _Drafter(warden, facts, verdict), _proposed_tests(warden)
    drafts = {test: waiting[test] for test in (proposed - leases.keys()) & waiting.keys()}
    states = _update_lease_states(warden, leases.keys())
    try:
        for state in () if is_waiting(warden.ledger, ISSUES, warden.now) else states:
            test, earlier = state.test_id, waiting.get(state.test_id)
            if is_waiting(warden.ledger, about_issue(test), warden.now):
                continue
            if lease := leases.get(test):
                drafts |= drafter.draft(state, lease, earlier)
            elif (state.issue or (earlier and earlier.opening)) and test not in proposed:
                title, body = views.ended_issue(state)
                ended = IssueDraft(test_id=test, stage="ended", title=title, body=body)
                drafts[test] = replace(ended, opening=not state.issue)
    except (IssuesDisabled, Refused) as error:  # which must not hold up the branch's check
        put_off(warden.ledger, ISSUES, error, warden.now)
    if drafts != waiting:
        with warden.ledger.locked() as ledger:
            for test in waiting.keys() - drafts.keys():
                ledger.records(IssueDraft).remove(test)
            for draft in (one for test, one in drafts.items() if one != waiting.get(test)):
                ledger.records(IssueDraft).put(draft)
    _propose_removal(warden, [one.lease for one in verdict.suspects if one.spent and one.lease])


class _Drafter:
    def __init__(self, warden: Warden, facts: Facts, verdict: Verdict) -> None:
        self._issues = Issues(warden)
        self._view = views.ExpiryIssues(warden, verdict.gate.policy, facts)
        self._suspects: dict[str, list[Suspect]] = defaultdict(list)
        for suspect in verdict.suspects:
            for name in suspect.history.names:
                self._suspects[name].append(suspect)

    def draft(
        self, state: LeaseState, lease: Lease, earlier: IssueDraft | None
    ) -> dict[str, IssueDraft]:
        """The draft of the lease's issue, by test. Empty if the issue says this already."""
        suspects = self._suspects[state.test_id]
        if state.shown and state.shown == digest(self._view.text(state, lease, suspects)):
            return {}
        found = (
            earlier.found if earlier else None if state.issue else self._find_issue(state, lease)
        )
        state = replace(state, issue=state.issue or found)
        unassigned = self._view.text(replace(state, assignable=False), lease, suspects)
        title, body = unassigned
        if assignee(lease.owner):
            title, body = self._view.text(replace(state, assignable=True), lease, suspects)
        draft = IssueDraft(
            test_id=state.test_id,
            stage="spent" if any(suspect.spent for suspect in suspects) else "leased",
            title=title,
            body=body,
            unassigned_body=unassigned[1],
            owner=lease.owner,
            found=found,
            opening=bool(earlier and earlier.opening),
        )
        return {state.test_id: draft}

    def _find_issue(self, state: LeaseState, lease: Lease) -> int | None:
        """The number of an issue of ours that is this lease's, though the ledger lacks it."""
        issue = self._issues.marked(state)
        return issue.number if issue else self._issues.former(state, lease)


def _update_lease_states(warden: Warden, leased: Set[str]) -> list[LeaseState]:
    """Notes which leases have landed or ended, and returns the state of every lease."""
    states = {state.test_id: state for state in warden.lease_states.all()}
    live = {test for test, state in states.items() if state.live}
    if live != leased:
        newest_run = warden.ledger.runs.newest_id()
        with warden.ledger.locked() as ledger:
            for test in live ^ leased:
                state = states.get(test) or LeaseState(test_id=test)
                if test in leased:
                    states[test] = replace(
                        state, live=True, landed_on=warden.today, mark=newest_run
                    )
                else:
                    states[test] = replace(state, live=False, ended=True)
                ledger.records(LeaseState).put(states[test])
    return list(states.values())


def _proposed_tests(warden: Warden) -> set[str]:
    """The tests that the App's pull requests would lease, while those are open or being opened."""
    return {
        test
        for proposal in warden.proposals.all()
        if proposal.tests and (proposal.pull is None or proposals.open_state(warden, proposal))
        for test in proposal.tests
    }


def _propose_removal(warden: Warden, spent: Sequence[Lease]) -> None:
    """Proposes to remove the spent leases, or withdraws that proposal if there are none."""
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
