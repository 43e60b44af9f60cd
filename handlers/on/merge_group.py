"""An entry came into a merge queue, or left it."""

from dataclasses import replace

from flakewarden.checks.runs.upload import QUEUE_BRANCH
from flakewarden.handlers.ports.events import GroupChanged
from flakewarden.handlers.ports.records import Group
from flakewarden.handlers.ports.setbacks import USUAL_LAG
from flakewarden.handlers.tracking.branches import read_pull
from flakewarden.handlers.warden import Warden


def on_group(warden: Warden, event: GroupChanged) -> None:
    queued = QUEUE_BRANCH.fullmatch(f"refs/heads/{event.branch}")
    if event.queued is False:
        warden.heads.put(replace(warden.head(event.head), dequeued=True))
    has_left = warden.head(event.head).dequeued
    if not queued or warden.remote.branch_tip(event.branch) != event.head:
        if queued and event.queued and not has_left:
            warden.doubt(f"the merge queue has no branch {event.branch}")
        warden.groups.remove(event.head)
        return
    if has_left:
        warden.doubt(f"the merge queue still has the branch {event.branch}", USUAL_LAG)
    number = int(queued[2])
    warden.groups.put(
        Group(
            head=event.head, base=event.base, branch=event.branch, target=event.target, pull=number
        )
    )
    warden.ledger.hold(number, [event.head])
    read_pull(warden, number)
