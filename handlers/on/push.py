"""A branch was pushed to, or deleted."""

from flakewarden.handlers.ports.events import Pushed
from flakewarden.handlers.tracking.branches import advance, carry_check
from flakewarden.handlers.warden import Warden


def on_push(warden: Warden, event: Pushed) -> None:
    if warden.judged([event.branch]):
        advance(warden, event.branch)
        if event.commit:  # the branch may have moved on already
            carry_check(warden, event.commit, event.branch)
    elif warden.tips.get(event.branch):
        advance(warden, event.branch)
