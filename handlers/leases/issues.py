"""Writes the drafts of leases' issues to GitHub, a few at a time and once no check is due."""

from dataclasses import replace
from functools import cached_property

from flakewarden.checks.gate.leases import Lease, ticket_issue
from flakewarden.handlers.digests import digest
from flakewarden.handlers.ports.github import Issue, IssuesDisabled, Refused
from flakewarden.handlers.ports.records import IssueDraft, LeaseState
from flakewarden.handlers.tracking import setbacks
from flakewarden.handlers.tracking.setbacks import ISSUES
from flakewarden.handlers.views import leases as views
from flakewarden.handlers.views.markdown import handle_of
from flakewarden.handlers.warden import Warden

_READS_A_TURN = 5  # of issues that turn out to need nothing. A write is paced, and ends the turn


class Issues:
    """Finds, opens and edits the issues of one repository's leases."""

    def __init__(self, warden: Warden) -> None:
        self._warden = warden

    def open_for(self, test: str) -> int:
        """Opens a test's issue ahead of its lease, to be its ticket, and returns the number."""
        self.write(self.proposed(self._state(test)))
        number = self._state(test).issue
        assert number
        return number

    def proposed(self, state: LeaseState) -> IssueDraft:
        """The draft of the issue for a lease that has not landed yet."""
        title, body = views.proposed_issue(state)
        draft = IssueDraft(test_id=state.test_id, stage="proposed", title=title, body=body)
        marked = None if state.issue else self.marked(state)
        return replace(draft, found=marked.number) if marked else draft

    def marked(self, state: LeaseState) -> Issue | None:
        """Finds the lease's issue by the marker in its body.

        The call that opened it may have timed out, or a restore may have lost its number.
        """
        return self._by_marker.get(views.marker(state))

    def former(self, state: LeaseState, lease: Lease) -> int | None:
        """The number of the test's last closed issue, if the row names that as its ticket.

        The row of a pull request that was closed and then reopened does.
        """
        named = ticket_issue(lease, self._warden.repository.name)
        earlier = named and state.round and self.marked(replace(state, round=state.round - 1))
        return named if earlier and earlier.number == named else None

    def write(self, draft: IssueDraft) -> bool:
        """Makes the issue on GitHub match the draft. Returns False if it did already."""
        warden, remote = self._warden, self._warden.remote
        state = self._state(draft.test_id)
        number = state.issue or draft.found
        issue = remote.issue(number) if number else None
        issue = issue or (self.marked(state) if number or draft.opening else None)
        if draft.stage == "ended":
            if issue:
                remote.edit_issue(issue.number, title=draft.title, body=draft.body, open=False)
            state = replace(state, issue=None, shown="", assigned="", round=state.round + 1)
            return self._done(draft, state, wrote=True)
        wrote = issue is None
        if issue is None:
            warden.drafts.change(draft.test_id, lambda known: replace(known, opening=True))
            issue = remote.open_issue(title=draft.title, body=draft.body)
            state = replace(state, assigned="")
        state = replace(state, issue=issue.number, shown="")
        # A spent lease is no open task: the fix's merge may well have closed its issue.
        reopen = not issue.open and draft.stage != "spent"
        if draft.stage == "proposed":
            if is_former := bool(draft.found) and views.marker(state) not in issue.body:
                remote.edit_issue(issue.number, title=draft.title, body=draft.body, open=True)
            elif reopen:
                remote.edit_issue(issue.number, open=True)
            return self._done(draft, state, wrote=wrote or reopen or is_former)
        if state.assigned != draft.owner:
            login = assignee(draft.owner)
            done = login and remote.assign(issue.number, login)
            state, wrote = replace(state, assigned=draft.owner, assignable=bool(done)), True
        title, body = draft.title, draft.body if state.assignable else draft.unassigned_body
        if edit := reopen or (issue.title, issue.body) != (title, body):
            remote.edit_issue(issue.number, title=title, body=body, open=reopen or None)
        return self._done(draft, replace(state, shown=digest((title, body))), wrote=wrote or edit)

    def _state(self, test: str) -> LeaseState:
        return self._warden.lease_states.get(test) or LeaseState(test_id=test)

    def _done(self, draft: IssueDraft, state: LeaseState, *, wrote: bool) -> bool:
        with self._warden.ledger.locked() as ledger:
            ledger.records(LeaseState).put(state)
            ledger.records(IssueDraft).remove(draft.test_id)
        return wrote

    @cached_property
    def _by_marker(self) -> dict[str, Issue]:
        ours = (issue for issue in self._warden.remote.our_issues() if not issue.is_pull)
        newest_first = sorted(ours, key=lambda issue: -issue.number)
        return {issue.body[issue.body.rfind("<!--") :]: issue for issue in newest_first}


def assignee(owner: str) -> str | None:
    """The login to assign for a lease's owner, if there is one. A team cannot be assigned."""
    login = handle_of(owner)
    return login if login and "/" not in login else None


def work_drafts(warden: Warden) -> None:
    """Works through the waiting drafts until one needs a write, or a few have needed none."""
    issues = Issues(warden)
    for _ in range(_READS_A_TURN):
        if (draft := warden.drafts.first()) is None:
            return
        about = setbacks.about_issue(draft.test_id)
        try:
            wrote = issues.write(draft)
        except IssuesDisabled as error:  # only its checks warn of expiry
            setbacks.put_off(warden.ledger, ISSUES, error, warden.now)
            with warden.ledger.locked() as ledger:
                for one in ledger.records(IssueDraft).all():
                    ledger.records(IssueDraft).remove(one.test_id)
            return
        except Refused as error:
            # It must not hold up the others. A later verdict on the branch drafts it again.
            setbacks.put_off(warden.ledger, about, error, warden.now)
            warden.drafts.remove(draft.test_id)
            raise
        setbacks.clear(warden.ledger, about)
        if wrote:
            setbacks.clear(warden.ledger, ISSUES)
            return
