"""Each lease's one issue: its open task from the day it lands until it ends."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from checks.amendments import Amendment
from checks.leases import LEASES_PATH, Lease, ticket_issue
from checks.surveys import Survey
from checks.verdict import Case, Suspect, Verdict
from handlers import proposals
from handlers.branches import advance
from handlers.events import IssueChanged
from handlers.github import Issue, IssuesDisabled
from handlers.ledger import Urgency
from handlers.records import Proposal, Term
from handlers.views import leases as views
from handlers.views.markdown import handle_of
from handlers.warden import Warden, digest

log = logging.getLogger(__name__)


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
    """After a verdict on the default branch."""
    if LEASES_PATH in verdict.gate.broken:  # which never reads as "no leases"
        return
    leases = {lease.test_id: lease for lease in verdict.gate.leases}
    terms = _terms(warden, list(leases))
    issues = Issues(warden)
    try:
        for term in terms:
            if lease := leases.get(term.test_id):
                suspects = [one for one in verdict.suspects if one.history.answers_to(term.test_id)]
                issues.show(term, lease, suspects, case.surveys)
            elif term.issue and not _is_proposed(warden, term):
                issues.close(term)
    except IssuesDisabled:
        log.info("%s has Issues off, so only its checks warn of expiry", warden.repository.name)
    _propose_removal(warden, [one.lease for one in verdict.suspects if one.spent and one.lease])


class Issues:
    def __init__(self, warden: Warden) -> None:
        self._warden = warden

    def open_for(self, test: str) -> int:
        """Ahead of its lease, to be that lease's ticket."""
        term = self._warden.terms.get(test) or Term(test_id=test)
        issue = self._find(term) or self._open(term, *views.proposed_issue(test))
        if not issue.open:
            self._warden.remote.edit_issue(issue.number, open=True)
        self._warden.terms.put(replace(term, issue=issue.number, shown=""))
        return issue.number

    def show(
        self, term: Term, lease: Lease, suspects: Sequence[Suspect], surveys: Sequence[Survey]
    ) -> None:
        warden = self._warden

        def text() -> tuple[str, str]:
            return views.expiry_issue(warden, term, lease, suspects, surveys)

        if term.shown == digest(text()):
            return
        issue = self._find(term) or self._earlier_ticket(term, lease)
        if issue is None:
            term = replace(term, assigned="", assignable=True)
            issue = self._open(term, *text())
        term = replace(term, issue=issue.number)
        if term.assigned != lease.owner:
            login = handle_of(lease.owner)
            done = login and "/" not in login and warden.remote.assign(issue.number, login)
            term = replace(term, assigned=lease.owner, assignable=bool(done))
        title, body = text()
        # A spent lease is no open task: the fix's merge may well have closed its issue.
        reopen = not issue.open and not any(suspect.spent for suspect in suspects)
        if reopen or (issue.title, issue.body) != (title, body):
            warden.remote.edit_issue(issue.number, title=title, body=body, open=reopen or None)
        warden.terms.put(replace(term, shown=digest((title, body))))

    def close(self, term: Term) -> None:
        if issue := self._find(term):
            title, body = views.ended_issue(term)
            self._warden.remote.edit_issue(issue.number, title=title, body=body, open=False)
        self._warden.terms.put(
            replace(term, issue=None, shown="", assigned="", round=term.round + 1)
        )

    def _find(self, term: Term) -> Issue | None:
        if issue := term.issue and self._warden.remote.issue(term.issue):
            return issue
        # A call that opened it may have timed out.
        marked = (issue for issue in self._ours if issue.body.endswith(views.marker(term)))
        return min(marked, key=lambda issue: issue.number, default=None)

    def _earlier_ticket(self, term: Term, lease: Lease) -> Issue | None:
        """A proposal that was closed and then reopened still names the issue that it began with."""
        earlier = term.round and self._find(replace(term, issue=None, round=term.round - 1))
        named = ticket_issue(lease, self._warden.repository.name)
        return earlier if earlier and earlier.number == named else None

    def _open(self, term: Term, title: str, body: str) -> Issue:
        body = body.removesuffix(views.marker(term)) + views.marker(term)
        return self._warden.remote.open_issue(title=title, body=body)

    @cached_property
    def _ours(self) -> Sequence[Issue]:
        return self._warden.remote.our_issues()


def _terms(warden: Warden, leased: Sequence[str]) -> list[Term]:
    terms = {term.test_id: term for term in warden.terms.all()}
    for test in sorted({*terms, *leased}):
        term = terms.get(test) or Term(test_id=test)
        if test in leased and not term.live:
            terms[test] = replace(
                term, live=True, landed_on=warden.today, mark=warden.book.runs.newest_id()
            )
        elif term.live and test not in leased:
            terms[test] = replace(term, live=False, ended=True)
        else:
            continue
        warden.terms.put(terms[test])
    return list(terms.values())


def _is_proposed(warden: Warden, term: Term) -> bool:
    return any(
        term.test_id in proposal.tests
        and (proposal.pull is None or proposals.open_state(warden, proposal))
        for proposal in warden.proposals.all()
    )


def _propose_removal(warden: Warden, spent: Sequence[Lease]) -> None:
    target = warden.repository.default_branch
    branch, tests = proposals.branch_for("spent", target), sorted({one.test_id for one in spent})
    earlier, about = warden.proposals.get(branch), digest(sorted(map(repr, set(spent))))
    if not tests:  # a recurrence has brought them back to life
        if earlier and (state := proposals.open_state(warden, earlier)):
            warden.remote.close_pull(state.pull.number)
            warden.proposals.remove(branch)
    elif not (earlier and earlier.pull and earlier.about == about):
        title, body = views.removal(tests)
        proposal = Proposal(branch=branch, title=title, about=about)
        proposals.propose(warden, proposal, target, Amendment(released=frozenset(tests)), body)
