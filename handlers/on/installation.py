"""The App was installed, removed or suspended, or its repositories or permissions changed."""

from collections.abc import Iterator
from datetime import timedelta

from flakewarden.handlers.ports.events import InstallationChanged
from flakewarden.handlers.ports.github import Repository
from flakewarden.handlers.ports.records import UpkeepState
from flakewarden.handlers.ports.setbacks import LONGEST_LAG, USUAL_LAG, Lagging
from flakewarden.handlers.tracking import setbacks
from flakewarden.handlers.tracking.roster import Roster


def on_installation(
    roster: Roster, event: InstallationChanged, waited: timedelta
) -> Iterator[Repository]:
    """Reads the installation's repositories, and yields those that may have work to do."""
    reached, lacking = roster.read_installation(event.installation)
    # A list that lacks what nobody has removed may be one from before it was added.
    is_sure = event.active is False or waited >= USUAL_LAG
    unexplained = set() if is_sure else lacking - {*event.removed}
    roster.set_aside(event.installation, lacking - unexplained)
    if event.active is False and not reached:
        for id, setback in roster.waiting_in(event.installation):
            roster.ledger.of(id).setbacks.remove(setback.about)
    for repository in (one for one in reached if not one.archived):
        ledger = roster.ledger.of(repository.id)
        upkeep = ledger.records(UpkeepState).get("")
        if not (waited and upkeep and upkeep.tended_on):  # or an earlier try has seen to it
            setbacks.lift(ledger, ledger.setbacks.all(), roster.clock())  # it may be allowed now
            yield repository
    is_short = {*event.added} - {one.id for one in reached} or (event.active and not reached)
    if unexplained or (is_short and waited < LONGEST_LAG):
        raise Lagging(f"installation {event.installation} does not list all its repositories")
