"""A repository was renamed, archived, unarchived or otherwise changed. It has just been read."""

from flakewarden.handlers.digests import shown_repository
from flakewarden.handlers.ports.events import RepositoryChanged
from flakewarden.handlers.ports.setbacks import USUAL_LAG
from flakewarden.handlers.tracking.branches import advance
from flakewarden.handlers.warden import Warden


def on_repository(warden: Warden, event: RepositoryChanged) -> None:
    it = warden.repository
    if not it.archived:
        advance(warden, it.default_branch)
    shown = shown_repository(
        name=it.name, default_branch=it.default_branch, private=it.private, archived=it.archived
    )
    if event.shown and event.shown != shown:
        warden.doubt(f"{it.name} is not as its webhook says", USUAL_LAG)
