"""A pull request was opened, changed, reviewed or closed."""

from flakewarden.checks.repository.github import Pull
from flakewarden.handlers.digests import shown_pull
from flakewarden.handlers.facts.people import needs_approval
from flakewarden.handlers.ports.events import PullChanged
from flakewarden.handlers.ports.setbacks import USUAL_LAG
from flakewarden.handlers.tracking.branches import read_pull
from flakewarden.handlers.warden import Warden


def on_pull(warden: Warden, event: PullChanged) -> None:
    if (state := read_pull(warden, event.number, event)) is None:
        return
    pull = state.pull
    # GitHub's times are whole seconds, so within one only the content tells of a lag.
    if event.shown and pull.updated_at == event.updated_at and event.shown != _shown(pull):
        warden.doubt(f"pull request {pull.number} is not as its webhook says", USUAL_LAG)
    if event.review and pull.state == "open" and needs_approval(state, warden.gate(pull.target)):
        states = {one.id: one.state for one in warden.remote.reviews(pull.number)}
        if event.review not in states or (event.dismissed and states[event.review] != "DISMISSED"):
            warden.doubt(f"a review of pull request {pull.number} is not as its webhook says")


def _shown(pull: Pull) -> str:
    return shown_pull(
        is_open=pull.state == "open",
        head=pull.head,
        target=pull.target,
        body=pull.body,
        auto_merge=pull.auto_merge,
    )
