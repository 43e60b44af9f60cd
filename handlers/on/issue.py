"""An issue was closed, reopened, deleted or transferred."""

from dataclasses import replace

from flakewarden.handlers.leases.expiry import judge_lease_pulls_soon
from flakewarden.handlers.ports.events import IssueChanged
from flakewarden.handlers.ports.setbacks import USUAL_LAG
from flakewarden.handlers.tracking.branches import advance
from flakewarden.handlers.warden import Warden


def on_issue(warden: Warden, event: IssueChanged) -> None:
    # The push of a fix that closed the issue may not have been delivered yet.
    advance(warden, warden.repository.default_branch)
    states = warden.lease_states.all(str(event.number))
    if states and event.closed and (issue := warden.remote.issue(event.number)) and issue.open:
        warden.doubt(f"issue {event.number} is still open", USUAL_LAG)
    for state in states:
        warden.lease_states.put(replace(state, shown=""))
        warden.judge_branches_soon()
    judge_lease_pulls_soon(warden)  # it may be a proposed row's ticket
