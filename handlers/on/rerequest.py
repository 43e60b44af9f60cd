"""Someone pressed "Re-run" on our check."""

from dataclasses import replace

from flakewarden.handlers.ports.events import Rerequested
from flakewarden.handlers.tracking.branches import advance, read_pull
from flakewarden.handlers.warden import Warden


def on_rerequest(warden: Warden, event: Rerequested) -> None:
    # GitHub shows the suite as queued until the App writes, so write even the same words.
    warden.heads.change(event.head, lambda head: replace(head, writing=True, begun=0))
    advance(warden, warden.repository.default_branch)
    known = [state.pull for state in warden.pulls.all(f"open {event.head}")]
    for pull in known or warden.remote.pulls_behind(event.head):
        read_pull(warden, pull.number)
    warden.judge_soon(event.head)
