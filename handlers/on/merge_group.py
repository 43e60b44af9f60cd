"""An entry came into a merge queue, or left it."""

from flakewarden.checks.runs.upload import QUEUE_BRANCH
from flakewarden.handlers.ports.events import GroupChanged
from flakewarden.handlers.ports.records import Group
from flakewarden.handlers.tracking.branches import read_pull
from flakewarden.handlers.warden import Warden


def on_group(warden: Warden, event: GroupChanged) -> None:
    queued = QUEUE_BRANCH.fullmatch(f"refs/heads/{event.branch}")
    if not queued or warden.remote.branch_tip(event.branch) != event.head:
        warden.groups.remove(event.head)
        return
    number = int(queued[2])
    warden.groups.put(
        Group(
            head=event.head, base=event.base, branch=event.branch, target=event.target, pull=number
        )
    )
    warden.ledger.hold(number, [event.head])
    read_pull(warden, number)
