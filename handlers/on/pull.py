"""A pull request was opened, changed, reviewed or closed."""

from flakewarden.handlers.ports.events import PullChanged
from flakewarden.handlers.tracking.branches import read_pull
from flakewarden.handlers.warden import Warden


def on_pull(warden: Warden, event: PullChanged) -> None:
    read_pull(warden, event.number, event)
