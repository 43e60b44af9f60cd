"""A pull request was opened, changed, reviewed or closed."""

from flakewarden.handlers.facts.people import needs_approval
from flakewarden.handlers.leases.tickets import restore_tickets
from flakewarden.handlers.ports.events import PullChanged
from flakewarden.handlers.ports.setbacks import USUAL_LAG
from flakewarden.handlers.tracking.branches import read_pull
from flakewarden.handlers.tracking.pulls import differs_from
from flakewarden.handlers.warden import Warden


def on_pull(warden: Warden, event: PullChanged) -> None:
    if (state := read_pull(warden, event.number, event)) is None:
        return
    pull = state.pull
    restore_tickets(warden, state)
    # GitHub's times are whole seconds, and we do not know that a head moves together with them.
    is_as_late = pull.updated_at == event.updated_at
    has_earlier_head = event.at and state.pushes.get(pull.head, event.at) < event.at
    if differs_from(pull, event) and (is_as_late or has_earlier_head):
        warden.doubt(f"pull request {pull.number} is not as its webhook says", USUAL_LAG)
    if event.review and pull.state == "open" and needs_approval(state, warden.gate(pull.target)):
        states = {one.id: one.state for one in warden.remote.reviews(pull.number)}
        if event.review not in states or (event.dismissed and states[event.review] != "DISMISSED"):
            warden.doubt(f"a review of pull request {pull.number} is not as its webhook says")
