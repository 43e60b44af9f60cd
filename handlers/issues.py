"""Brings leases' issues on GitHub up to their drafts, a few at a time and after every check."""

import logging
from dataclasses import replace
from functools import cached_property

from handlers.digests import digest
from handlers.github import Issue, IssuesDisabled, Refused
from handlers.records import IssueDraft, Term
from handlers.views import leases as views
from handlers.views.markdown import handle_of
from handlers.warden import Warden

log = logging.getLogger(__name__)

_READS_A_TURN = 5  # of issues that turn out to need nothing. A write is paced, and ends the turn


class Issues:
    def __init__(self, warden: Warden) -> None:
        self._warden = warden

    def open_for(self, test: str) -> int:
        """Ahead of its lease, to be that lease's ticket."""
        term = self._warden.terms.get(test) or Term(test_id=test)
        self.write(self.proposed(term))
        term = self._warden.terms.get(test) or term
        assert term.issue
        return term.issue

    def proposed(self, term: Term) -> IssueDraft:
        title, body = views.proposed_issue(term)
        draft = IssueDraft(test_id=term.test_id, stage="proposed", title=title, body=body)
        marked = None if term.issue else self.marked(term)
        return replace(draft, found=marked.number) if marked else draft

    def marked(self, term: Term) -> Issue | None:
        """A call that opened it may have timed out, or a restore have lost its number."""
        return self._by_marker.get(views.marker(term))

    def write(self, draft: IssueDraft) -> bool:
        """False if GitHub had it already."""
        warden, remote = self._warden, self._warden.remote
        term = warden.terms.get(draft.test_id) or Term(test_id=draft.test_id)
        number = term.issue or draft.found
        issue = remote.issue(number) if number else None
        issue = issue or (self.marked(term) if number or draft.opening else None)
        if draft.stage == "ended":
            if issue:
                remote.edit_issue(issue.number, title=draft.title, body=draft.body, open=False)
            term = replace(term, issue=None, shown="", assigned="", round=term.round + 1)
            return self._done(draft, term, wrote=True)
        wrote = issue is None
        if issue is None:
            warden.drafts.change(draft.test_id, lambda known: replace(known, opening=True))
            issue = remote.open_issue(title=draft.title, body=draft.body)
            term = replace(term, assigned="")
        term = replace(term, issue=issue.number, shown="")
        # A spent lease is no open task: the fix's merge may well have closed its issue.
        reopen = not issue.open and draft.stage != "spent"
        if draft.stage == "proposed":
            if reopen:
                remote.edit_issue(issue.number, open=True)
            return self._done(draft, term, wrote=wrote or reopen)
        if term.assigned != draft.owner:
            login = assignee(draft.owner)
            done = login and remote.assign(issue.number, login)
            term, wrote = replace(term, assigned=draft.owner, assignable=bool(done)), True
        title, body = draft.title, draft.body if term.assignable else draft.unassigned_body
        if edit := reopen or (issue.title, issue.body) != (title, body):
            remote.edit_issue(issue.number, title=title, body=body, open=reopen or None)
        return self._done(draft, replace(term, shown=digest((title, body))), wrote=wrote or edit)

    def _done(self, draft: IssueDraft, term: Term, *, wrote: bool) -> bool:
        with self._warden.book.locked() as book:
            book.shelf(Term).put(term)
            book.shelf(IssueDraft).remove(draft.test_id)
        return wrote

    @cached_property
    def _by_marker(self) -> dict[str, Issue]:
        ours = (issue for issue in self._warden.remote.our_issues() if not issue.is_pull)
        newest_first = sorted(ours, key=lambda issue: -issue.number)
        return {issue.body[issue.body.rfind("<!--") :]: issue for issue in newest_first}


def assignee(owner: str) -> str | None:
    """A team cannot be one."""
    login = handle_of(owner)
    return login if login and "/" not in login else None


def work_drafts(warden: Warden) -> None:
    issues = Issues(warden)
    for _ in range(_READS_A_TURN):
        if (draft := warden.drafts.first()) is None:
            return
        try:
            if issues.write(draft):
                return
        except IssuesDisabled:
            log.info("%s has Issues off, so only its checks warn of expiry", warden.repository.name)
            with warden.book.locked() as book:
                for one in book.shelf(IssueDraft).all():
                    book.shelf(IssueDraft).remove(one.test_id)
        except Refused:
            # It must not hold up the others. The branch's next verdict drafts it again.
            warden.drafts.remove(draft.test_id)
            raise
