"""A branch was pushed to, or deleted."""

from flakewarden.checks.repository.git import UnknownCommit
from flakewarden.handlers.ports.events import Pushed
from flakewarden.handlers.ports.setbacks import USUAL_LAG
from flakewarden.handlers.tracking.branches import advance, carry_check
from flakewarden.handlers.warden import Warden


def on_push(warden: Warden, event: Pushed) -> None:
    is_judged = bool(warden.judged([event.branch]))
    if not is_judged and not warden.tips.get(event.branch):
        return
    tip = advance(warden, event.branch, event)
    is_noted = warden.waited and event.commit and event.branch in warden.head(event.commit).branches
    if is_judged and event.commit and not is_noted:  # the branch may have moved on already
        carry_check(warden, event.commit, event.branch)
    if tip == event.commit:
        return
    if tip == event.before:
        warden.doubt(f"{event.branch} is where it was before the push")
    elif tip and event.commit and not _has_moved_on(warden, event, event.commit, tip):
        warden.doubt(f"{event.branch} has not been where the push left it", USUAL_LAG)


def _has_moved_on(warden: Warden, event: Pushed, commit: str, tip: str) -> bool:
    """Whether the branch has been at the pushed commit, and the event is merely old."""
    if (known := warden.tips.get(event.branch)) and known.before == commit:
        return True
    try:
        return not event.forced and warden.remote.merge_base(commit, tip) == commit
    except UnknownCommit:
        return False
