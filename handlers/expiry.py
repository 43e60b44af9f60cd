"""Each lease's one issue: its open task from the day it lands until it ends."""

from collections import defaultdict
from collections.abc import Sequence, Set
from contextlib import suppress
from dataclasses import replace

from checks.amendments import Amendment
from checks.leases import LEASES_PATH, Lease, ticket_issue
from checks.verdict import Case, Suspect, Verdict
from handlers import proposals
from handlers.branches import advance
from handlers.digests import digest, stored_digests
from handlers.events import IssueChanged
from handlers.github import IssuesDisabled
from handlers.issues import Issues, assignee
from handlers.ledger import Urgency
from handlers.records import IssueDraft, Proposal, Term
from handlers.views import leases as views
from handlers.warden import Warden


def on_issue(warden: Warden, event: IssueChanged) -> None:
    # The push of a fix that closed the issue may not have been delivered yet.
    advance(warden, warden.repository.default_branch)
    for term in warden.terms.all(str(event.number)):
        warden.terms.put(replace(term, shown=""))
        warden.judge_branches_soon()
    judge_lease_pulls_soon(warden)  # it may be a proposed row's ticket


def judge_lease_pulls_soon(warden: Warden) -> None:
    heads = [state.pull.head for state in warden.open_pulls() if LEASES_PATH in state.paths]
    warden.judge_soon(*heads, urgency=Urgency.OPEN)


def tend(warden: Warden, case: Case, verdict: Verdict) -> None:
    """After a verdict on the default branch. It only drafts, and so holds up no other check."""
    if LEASES_PATH in verdict.gate.broken:  # which never reads as "no leases"
        return
    leases = {lease.test_id: lease for lease in verdict.gate.leases}
    waiting = {draft.test_id: draft for draft in warden.drafts.all()}
    drafter, proposed = _Drafter(warden, case, verdict), _proposed(warden)
    drafts = {test: waiting[test] for test in (proposed - leases.keys()) & waiting.keys()}
    with suppress(IssuesDisabled):
        for term in _terms(warden, leases.keys()):
            test, earlier = term.test_id, waiting.get(term.test_id)
            if lease := leases.get(test):
                drafts |= drafter.draft(term, lease, earlier)
            elif (term.issue or (earlier and earlier.opening)) and test not in proposed:
                title, body = views.ended_issue(term)
                ended = IssueDraft(test_id=test, stage="ended", title=title, body=body)
                drafts[test] = replace(ended, opening=not term.issue)
    if drafts != waiting:
        with warden.book.locked() as book:
            for test in waiting.keys() - drafts.keys():
                book.shelf(IssueDraft).remove(test)
            for draft in (one for test, one in drafts.items() if one != waiting.get(test)):
                book.shelf(IssueDraft).put(draft)
    _propose_removal(warden, [one.lease for one in verdict.suspects if one.spent and one.lease])


class _Drafter:
    def __init__(self, warden: Warden, case: Case, verdict: Verdict) -> None:
        self._warden, self._issues = warden, Issues(warden)
        self._view = views.ExpiryIssues(warden, verdict.gate.policy, case.surveys)
        self._suspects: dict[str, list[Suspect]] = defaultdict(list)
        for suspect in verdict.suspects:
            for name in suspect.history.names:
                self._suspects[name].append(suspect)

    def draft(self, term: Term, lease: Lease, earlier: IssueDraft | None) -> dict[str, IssueDraft]:
        """Empty if its issue says this already."""
        suspects = self._suspects[term.test_id]
        if term.shown and term.shown == digest(self._view.text(term, lease, suspects)):
            return {}
        found = earlier.found if earlier else None if term.issue else self._find(term, lease)
        term = replace(term, issue=term.issue or found)
        unassigned = self._view.text(replace(term, assignable=False), lease, suspects)
        title, body = unassigned
        if assignee(lease.owner):
            title, body = self._view.text(replace(term, assignable=True), lease, suspects)
        draft = IssueDraft(
            test_id=term.test_id,
            stage="spent" if any(suspect.spent for suspect in suspects) else "leased",
            title=title,
            body=body,
            unassigned_body=unassigned[1],
            owner=lease.owner,
            found=found,
            opening=bool(earlier and earlier.opening),
        )
        return {term.test_id: draft}

    def _find(self, term: Term, lease: Lease) -> int | None:
        if issue := self._issues.marked(term):
            return issue.number
        # A proposal that was closed and then reopened still names the issue that it began with.
        earlier = term.round and self._issues.marked(replace(term, round=term.round - 1))
        named = ticket_issue(lease, self._warden.repository.name)
        return named if earlier and earlier.number == named else None


def _terms(warden: Warden, leased: Set[str]) -> list[Term]:
    terms = {term.test_id: term for term in warden.terms.all()}
    live = {test for test, term in terms.items() if term.live}
    if live != leased:
        mark = warden.book.runs.newest_id()
        with warden.book.locked() as book:
            for test in live ^ leased:
                term = terms.get(test) or Term(test_id=test)
                if test in leased:
                    terms[test] = replace(term, live=True, landed_on=warden.today, mark=mark)
                else:
                    terms[test] = replace(term, live=False, ended=True)
                book.shelf(Term).put(terms[test])
    return list(terms.values())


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
